"""Keys, hashes and partitions are stored by users, so their recipes are pinned."""

import uuid

from aiokafka.partitioner import murmur2
from hypothesis import given
from hypothesis import strategies as st

from chunkmill.model.chunks import ChunkKeys, content_hash, name_uuid
from chunkmill.model.topics import partition_of

NAMESPACE = uuid.UUID("6f1c2b0e-8d5a-4c57-b3a1-9e47d20c58f4")


def test_the_key_recipe_never_changes():
    digest = content_hash("Install > Linux", "Run the installer.")
    keys = ChunkKeys("guides/install.md")
    assert digest == "41cf6b06c9b5ab9a2d4ba58061d7d77432ac8d8608744f8fec5f7aa48e63dce3"
    assert keys.next(digest) == "b3c27599-bd43-51e7-ac5f-12610d8b2b69"
    assert keys.next(digest) == "3876dfa9-1eb5-53f1-be83-eb23fefde0dc"


def test_a_key_ignores_the_chunks_around_it():
    alone, among = ChunkKeys("a.md"), ChunkKeys("a.md")
    among.next(content_hash("", "other"))
    same = content_hash("", "same")
    assert alone.next(same) == among.next(same) != ChunkKeys("b.md").next(same)


@given(st.text())
def test_keys_are_version_5_uuids(name):
    assert name_uuid(name) == str(uuid.uuid5(NAMESPACE, name))


@given(st.text(), st.integers(1, 64))
def test_a_document_is_on_the_partition_that_kafka_would_choose(document_id, partitions):
    assert partition_of(document_id, partitions) == (murmur2(document_id.encode()) & 0x7FFFFFFF) % partitions
