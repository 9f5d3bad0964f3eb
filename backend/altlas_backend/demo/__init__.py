"""`altlas demo`: a local Label Studio with sample projects."""
