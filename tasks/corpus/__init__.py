"""From cleaned shards to a published version: merge, group, split, check."""
