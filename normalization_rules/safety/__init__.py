"""The engine that says what a suggestion may not hold."""
