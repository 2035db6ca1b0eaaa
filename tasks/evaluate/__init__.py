"""Scores with intervals, for our models and for outside ones alike."""
