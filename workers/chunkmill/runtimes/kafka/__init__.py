"""The Kafka runtime: Faust runs the workers, and aiokafka transactions do all the writing."""

from chunkmill.runtimes.kafka.runtime import open_kafka

__all__ = ["open_kafka"]
