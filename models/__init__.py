"""Models, behind one interface and one registry."""
