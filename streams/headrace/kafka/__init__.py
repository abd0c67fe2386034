"""Reading and writing Kafka by the batch. All use of aiokafka's private parts is in this package."""
