"""From what users have, on topics and in files, to batches of events."""
