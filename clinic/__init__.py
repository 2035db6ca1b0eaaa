"""From the words about a patient to an answer."""
