"""What surrounds the order of work: the server, the workers and a run's record."""
