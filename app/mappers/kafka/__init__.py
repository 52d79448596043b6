"""The cluster's Log, in Kafka."""
