"""What the hypertension and triage tools share."""
