"""Scoring a model on simulated flights, through the same `map` that users run."""
