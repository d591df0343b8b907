"""The main job: from a delivery of cubes to a survey."""
