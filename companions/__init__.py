"""The hypertension and triage tools, and what the two share."""
