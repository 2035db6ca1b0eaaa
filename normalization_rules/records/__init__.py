"""The engines for the rest of a record: its indication, book, route and corrections."""
