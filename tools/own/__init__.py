"""A researcher's own table, which is no source: read in memory, and given back clean or handed to a study."""
