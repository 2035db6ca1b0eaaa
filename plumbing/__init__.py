"""Reading and writing files the same way in every layer."""
