"""Processing algorithms. Each runs one command of the engine."""
