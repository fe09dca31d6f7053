"""An audit as plain Python: `intake` reads and refuses, then `stages` does the work."""
