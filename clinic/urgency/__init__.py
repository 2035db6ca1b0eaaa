"""Whether a case may be an emergency: rows on its findings, and a classifier on its words."""
