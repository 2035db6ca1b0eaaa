"""The engines for what a text says of a patient's signs, and for the patterns that those make."""
