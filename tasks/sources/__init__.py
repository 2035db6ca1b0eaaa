"""From sites and files to records: fetching, profiles, and extraction by shard."""
