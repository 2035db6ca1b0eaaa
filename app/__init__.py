"""fangji."""
