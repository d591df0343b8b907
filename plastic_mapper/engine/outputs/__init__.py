"""Files made from a survey for other people and programs."""
