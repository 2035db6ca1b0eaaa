"""Looking through a workspace: its corpus and its history."""
