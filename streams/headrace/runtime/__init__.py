"""The worker: jobs that take records from Kafka to Kafka exactly once."""
