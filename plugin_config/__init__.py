"""Labelling configs and default settings, installed as `altlas_plugin_config`."""
