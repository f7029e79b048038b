"""The topics, as topics/topics.toml declares them, and a document's partition."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ARRIVED = "documents.arrived"
RAW = "chunks.raw"
ENRICHED = "chunks.enriched"
VALIDATED = "chunks.validated"
CURRENT = "chunks.current"
STATUS = "documents.status"
PUBLISH_STATE = "publish.state"
DEAD_LETTERS = "dead-letters"

DEFAULT_PARTITIONS = 12

# The consuming stages in pipeline order, each with the topic that it reads. Watch reads the bucket.
STAGE_SOURCES = {"chunk": ARRIVED, "enrich": RAW, "validate": ENRICHED, "publish": VALIDATED}
STAGES_WITH_STATE = ("watch", "publish")


def stage_group(stage: str) -> str:
    """The consumer group that holds a stage's positions."""
    return f"stage.{stage}"


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    description: str
    key: str
    events: list[str]
    compacted: bool = False
    retention_days: float | None = None
    tombstone_days: float = 1


def kept_days(topic: Topic, run_retention_days: float | None) -> float | None:
    """How long an uncompacted topic keeps a record. The setting covers the three topics of runs."""
    is_run_topic = topic.name in (RAW, ENRICHED, VALIDATED)
    return run_retention_days if is_run_topic and run_retention_days else topic.retention_days


@cache
def declared_topics() -> dict[str, Topic]:
    here = Path(__file__)
    # The wheel carries the file beside this module; a checkout has it at the top.
    path = here.with_name("topics.toml")
    if not path.exists():
        path = here.parents[3] / "topics" / "topics.toml"
    declared = tomllib.loads(path.read_text(encoding="utf-8"))["topics"]
    return {name: Topic(name, **fields) for name, fields in declared.items()}


def partition_of(document_id: str, partitions: int) -> int:
    """Kafka's default partitioner (murmur2). Written out so that the embedded log needs no client."""
    data = document_id.encode()
    mix, mask = 0x5BD1E995, 0xFFFFFFFF
    whole = len(data) & ~3
    state = 0x9747B28C ^ len(data)
    for at in range(0, whole, 4):
        word = int.from_bytes(data[at : at + 4], "little") * mix & mask
        state = (state * mix ^ (word ^ word >> 24) * mix) & mask
    if whole < len(data):
        state = (state ^ int.from_bytes(data[whole:], "little")) * mix & mask
    state = (state ^ state >> 13) * mix & mask
    return ((state ^ state >> 15) & 0x7FFFFFFF) % partitions
