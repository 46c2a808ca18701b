"""What a process keeps in memory between calls: its models, caches, counters and own log."""
