"""Devices, tiling and prediction."""
