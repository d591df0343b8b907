"""Opening cubes, and what their values mean."""
