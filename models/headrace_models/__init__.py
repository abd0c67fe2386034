"""Incremental models over columns of events. They know nothing of Kafka, Redis, files or the wall clock."""
