"""After the broker's own cleaner has run, what is left of the compacted topics is still the whole truth."""

import asyncio
from itertools import count

import confluent_kafka
import orjson
import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from chunkmill.model.topics import ARRIVED, CURRENT, PUBLISH_STATE, STATUS
from tests.support.index import fresh_records, live_records, manual, write
from tests.support.pipeline import key_on, records_in
from tests.support.services import until

pytestmark = pytest.mark.kafka

COMPACTED = (ARRIVED, CURRENT, PUBLISH_STATE, STATUS)
EAGER = {"segment.ms": "100", "min.cleanable.dirty.ratio": "0", "delete.retention.ms": "100"}


@pytest.fixture
def settings(kafka_settings):
    return kafka_settings


def compact_eagerly(settings):
    entries = [
        ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET) for name, value in EAGER.items()
    ]
    topics = [
        ConfigResource("topic", settings.prefix + name, incremental_configs=entries) for name in COMPACTED
    ]
    admin = AdminClient({"bootstrap.servers": settings.broker})
    for change in admin.incremental_alter_configs(topics).values():
        change.result()


def read_as_a_newcomer(settings):
    """With another client than ours."""
    options = {
        "group.id": f"{settings.prefix}newcomer",
        "enable.auto.commit": False,
        "enable.partition.eof": True,
    }
    consumer = confluent_kafka.Consumer(
        {"bootstrap.servers": settings.broker, "isolation.level": "read_committed", **options}
    )
    unfinished, records = set(range(settings.partitions)), []
    start = confluent_kafka.OFFSET_BEGINNING
    consumer.assign([confluent_kafka.TopicPartition(settings.prefix + CURRENT, n, start) for n in unfinished])
    while unfinished:
        record = consumer.poll(60)
        if record.error():
            assert record.error().code() == confluent_kafka.KafkaError._PARTITION_EOF
            unfinished.discard(record.partition())
        else:
            records.append((record.key().decode(), record.value() and orjson.loads(record.value())))
    consumer.close()
    return records


async def test_a_new_consumer_and_a_restarted_stage_get_exactly_the_live_set(mill, log, settings, bucket):
    compact_eagerly(settings)
    edited, deleted = key_on(0), f"old/{key_on(0)}"
    write(bucket, deleted, manual("gone", "for good"))
    for subjects in (("air", "bilge"), ("coolant", "air", "bilge"), ("diesel", "engine", "air")):
        write(bucket, edited, manual(*subjects))
        await mill.drain()
    (bucket / deleted).unlink()
    await mill.drain()
    expected, turns = fresh_records(manual(*subjects), edited), count()

    async def compacted():
        # The cleaner leaves the newest segment alone, so new documents must keep closing it.
        turn = next(turns)
        for name in (f"{turn}/{n}.md" for n in range(8)):
            write(bucket, name, "Filler.")
            expected.update(fresh_records("Filler.", name))
        await mill.drain()
        for topic in COMPACTED:
            records = await records_in(log, topic)
            if len({record.key for record in records if record.value}) < len(records):
                return False
        return True

    await until(compacted, 200)
    assert sorted(await asyncio.to_thread(read_as_a_newcomer, settings)) == sorted(expected.items())

    write(bucket, edited, manual("fuel"))
    assert (await mill.drain()).announced == 1
    others = {key: record for key, record in expected.items() if record["document_id"] != edited}
    assert await live_records(log) == others | fresh_records(manual("fuel"), edited)
