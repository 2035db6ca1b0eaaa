"""Studies of medication patterns (用药规律): select prescriptions, analyse them, and write the result."""
