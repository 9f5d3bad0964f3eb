"""Records, the sense hierarchy, and one reader per file format."""
