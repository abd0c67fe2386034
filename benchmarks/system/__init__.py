"""Headrace beside its peers, on real Kafka and Redis."""
