"""What people do with a workspace: annotate, browse, rate, suggest and benchmark."""
