"""Whole books: from a transcription's markup to running text, its lists of herbs, and what stands around them."""
