"""Live models on Kafka topics, with their state in Redis."""
