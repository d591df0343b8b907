"""Training on labelled flights: the papers' methods, fine-tuning and cross-validation."""
