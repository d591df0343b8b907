"""Architectures, spectral pre-processing and the model file."""
