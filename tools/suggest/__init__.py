"""Suggestions that a practitioner can check."""
