"""The only code that writes a workspace's store."""
