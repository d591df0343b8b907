"""The simulator and the training loop."""
