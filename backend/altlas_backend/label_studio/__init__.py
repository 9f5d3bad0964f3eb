"""What altlas knows of Label Studio: its API, labelling configs and results."""
