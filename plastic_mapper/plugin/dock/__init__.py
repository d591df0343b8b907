"""The dock panel. It runs the Processing algorithms in background tasks."""
