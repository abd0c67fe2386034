"""Real Kafka and Redis without Docker."""
