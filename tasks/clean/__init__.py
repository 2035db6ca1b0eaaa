"""Records become prescriptions, ingredients and training pairs, shard by shard."""
