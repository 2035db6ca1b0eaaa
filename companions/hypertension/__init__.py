"""Graded symptoms to a hypertension state and herb amounts."""
