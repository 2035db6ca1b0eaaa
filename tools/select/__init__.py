"""Which prescriptions are meant: a selection, and the rows of a version or of one's own table that it finds."""
