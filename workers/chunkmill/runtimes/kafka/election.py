"""One watcher is active: the one in the watchers' group that holds the identity topic's first partition."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from aiokafka import TopicPartition

from chunkmill.model.errors import Fenced
from chunkmill.model.messages import Message
from chunkmill.runtimes.kafka import reading, writing
from chunkmill.runtimes.kafka.assignor import SteadyAssignor
from chunkmill.runtimes.kafka.cluster import WATCHERS, Cluster
from chunkmill.runtimes.kafka.faults import attempt
from chunkmill.runtimes.kafka.identity import IDENTITY

STANDBY_MS = 200


class Announcer:
    def __init__(self, producer: writing.Producer, partitions: int, is_active: Callable[[], bool]) -> None:
        self._producer, self._partitions, self._is_active = producer, partitions, is_active
        self._turn = asyncio.Lock()

    async def append(self, messages: Sequence[Message]) -> None:
        # The transaction is the real guard: a watcher that was frozen still believes that it is active.
        if not self._is_active():
            raise Fenced("another watcher has taken over")
        async with self._turn:
            await self._producer.commit(writing.by_document(messages, self._partitions))


@asynccontextmanager
async def open_announcer(cluster: Cluster, partitions: int) -> AsyncIterator[Announcer]:
    connection = cluster.connection
    seat = TopicPartition(connection.prefix + IDENTITY.name, 0)
    consumer = reading.new_consumer(connection, WATCHERS, partition_assignment_strategy=[SteadyAssignor()])
    consumer.subscribe([seat.topic])
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(reading.started(consumer, None))
        async with attempt("stand by", None):
            while seat not in consumer.assignment():
                await consumer.getmany(timeout_ms=STANDBY_MS)
            consumer.pause(*consumer.assignment())
        producer = await stack.enter_async_context(writing.open_producer(cluster, WATCHERS))
        yield Announcer(producer, partitions, lambda: seat in consumer.assignment())
