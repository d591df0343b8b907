"""Sending a crew out, and taking its results back."""
