"""Symptom text to a specialty."""
