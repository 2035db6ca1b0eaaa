"""The engine that reads a written composition as herbs and doses."""
