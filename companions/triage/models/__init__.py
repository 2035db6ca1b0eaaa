"""Models that rank specialties for a text."""
