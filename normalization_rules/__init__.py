"""The tables that annotators edit, and the engine that applies them."""
