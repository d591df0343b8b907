"""The survey folder: its items, its files and its statistics."""
