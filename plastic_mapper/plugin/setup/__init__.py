"""Installing the engine in a Python environment of its own."""
