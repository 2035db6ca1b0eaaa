"""Training each model, and choosing the one that serves."""
