"""A selection or a version, as a workbook or a Hugging Face data set."""
