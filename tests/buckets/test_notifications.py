import secrets

import orjson
import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from chunkmill.buckets import open_bucket
from chunkmill.buckets.notifications import paths_in
from chunkmill.settings import Settings
from tests.fixtures.s3 import minio


def about(key, bucket="docs"):
    return {"bucket": {"name": bucket}, "object": {"key": key}}


RECORDS = {"Records": [{"s3": about("in/caf%C3%A9+a%2Bb.md")}]}


@pytest.mark.parametrize(
    "notification",
    [
        RECORDS,
        {"EventName": "s3:ObjectCreated:Put", "Key": "docs/in/café a+b.md", **RECORDS},
        {"Type": "Notification", "Message": orjson.dumps(RECORDS).decode()},
        {"detail": about("in/caf%C3%A9+a%2Bb.md")},
    ],
)
def test_keys_are_decoded_from_each_wrapping(notification):
    assert paths_in(orjson.dumps(notification), "docs", "in/") == ["café a+b.md"]


@pytest.mark.parametrize(
    "notification",
    [
        None,
        b"\xff",
        b"7",
        b'"Message"',
        b'{"Event": "s3:TestEvent"}',
        orjson.dumps({"Records": [{"s3": about(7)}]}),
        orjson.dumps({"Records": [{"s3": about("in/a.md", "other")}, {"s3": about("out/a.md")}]}),
    ],
)
def test_anything_else_is_ignored(notification):
    assert paths_in(notification, "docs", "in/") == []


@pytest.fixture
async def topic(kafka_broker):
    name = f"t{secrets.token_hex(4)}.notifications"
    admin = AIOKafkaAdminClient(bootstrap_servers=kafka_broker)
    await admin.start()
    await admin.create_topics([NewTopic(name, 1, 1)])
    await admin.close()
    return name


@pytest.fixture
def s3_endpoint(tmp_path, kafka_broker, topic):
    with minio(
        tmp_path,
        MINIO_NOTIFY_KAFKA_ENABLE_TEST="on",
        MINIO_NOTIFY_KAFKA_BROKERS_TEST=kafka_broker,
        MINIO_NOTIFY_KAFKA_TOPIC_TEST=topic,
    ) as endpoint:
        yield endpoint


@pytest.mark.s3
@pytest.mark.kafka
async def test_a_real_server_tells_of_uploads_and_deletes(objects, kafka_broker, topic):
    queue = {"QueueArn": "arn:minio:sqs::TEST:kafka", "Events": ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]}
    await objects.client.put_bucket_notification_configuration(
        Bucket=objects.name, NotificationConfiguration={"QueueConfigurations": [queue]}
    )
    settings = Settings(broker=kafka_broker, s3={"endpoint": objects.endpoint, "notifications_topic": topic})
    async with open_bucket(f"s3://{objects.name}/in", settings) as bucket:
        changes = bucket.changes()
        assert await anext(changes) is None
        await objects.put("in/café a+b.md", b"text")
        assert await anext(changes) == {"café a+b.md"}
        await objects.delete("in/café a+b.md")
        assert await anext(changes) == {"café a+b.md"}
        await changes.aclose()
