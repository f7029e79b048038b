"""Events as they travel: a key, a value and CloudEvents headers (the Kafka binding, binary mode)."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from random import Random
from typing import NamedTuple

from chunkmill.model.batches import in_batches
from chunkmill.model.codec import decode, encode
from chunkmill.model.events import ChunkRemoved, Event
from chunkmill.model.topics import CURRENT, ENRICHED, RAW

TYPE = "ce_type"
ID = "ce_id"
SUBJECT = "ce_subject"
"""The document id. A tombstone has nothing else to name its document."""
SEQUENCE = "ce_sequence"
"""The offset of the run's arrival plus `Writer.base`, padded so that it also sorts as text."""
FINGERPRINT = "ce_fingerprint"
"""The source as the chunk stage found it, in the terms of the bucket's listing."""
ARRIVED_AT = "ce_arrivedat"
"""When the arrival was announced, in milliseconds since the epoch."""
REPAIR = "ce_repair"
"""On a run that mends a document: the repair's id, a colon, and the sequence of the status found wrong."""
TRACEPARENT = "traceparent"

_CARRIED = (SEQUENCE, FINGERPRINT, ARRIVED_AT, REPAIR)
# Ids need only be unique, and a system call for each would make the threads take turns.
_random = Random()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_random.seed)

SERIES_BYTES = 128 * 1024


class Message(NamedTuple):
    """On its way to a topic. No value means a tombstone."""

    topic: str
    key: str
    value: bytes | None
    headers: dict[str, str]


class Series(NamedTuple):
    """Messages in a row whose headers differ only in the type and in the number that ends the id.

    A run is handed between processes and stored in this form, which costs far less than a `Message` for each.
    """

    topic: str
    keys: Sequence[str]
    values: Sequence[bytes]
    headers: dict[str, str]
    """Those that they share, and the start of their ids."""
    types: Sequence[str]
    first_number: int

    def messages(self) -> Iterator[Message]:
        each = headers_of_each(self.headers, self.types, self.first_number)
        for key, value, headers in zip(self.keys, self.values, each, strict=True):
            yield Message(self.topic, key, value, headers)


Output = Message | Series


def ids_of(shared: dict[str, str], first_number: int) -> Iterator[str]:
    return (f"{shared[ID]}-{number}" for number in count(first_number))


def headers_of_each(shared: dict[str, str], types: Iterable[str], first_number: int) -> list[dict[str, str]]:
    ids = ids_of(shared, first_number)
    return [shared | {TYPE: kind, ID: next(ids)} for kind in types]


def one_by_one(outputs: Iterable[Output]) -> Iterator[Message]:
    for output in outputs:
        yield from output.messages() if isinstance(output, Series) else [output]


class Record(NamedTuple):
    """Read from a topic, whose name is without the prefix. `timestamp` is in seconds since the epoch."""

    topic: str
    partition: int
    offset: int
    timestamp: float
    key: str
    value: bytes | None
    headers: dict[str, str]

    def event(self) -> Event | None:
        """The typed value, or None for a type that this release does not know."""
        if self.value is None:
            return ChunkRemoved(key=self.key, document_id=self.headers.get(SUBJECT))
        return decode(self.value, may_be_unplaced=self.topic == CURRENT)


class Envelope:
    """Makes the messages that one stage writes about one arrival."""

    def __init__(self, stage: str, document_id: str, inherited: dict[str, str] | None = None) -> None:
        inherited = inherited or {}
        span = f"{_random.getrandbits(64):016x}"
        trace = trace_id(inherited) or f"{_random.getrandbits(128):032x}"
        second, millisecond = divmod(time.time_ns() // 1_000_000, 1000)
        self.document_id = document_id
        self._count = 0
        self._headers = {
            "content-type": "application/json",
            "ce_specversion": "1.0",
            "ce_source": f"/chunkmill/{stage}",
            "ce_time": f"{_clock(second)}.{millisecond:03}+00:00",
            SUBJECT: document_id,
            TRACEPARENT: f"00-{trace}-{span}-01",
            **{name: inherited[name] for name in _CARRIED if name in inherited},
            ID: span,
        }

    def wrap(self, topic: str, event: Event) -> Message:
        return self.raw(topic, self.document_id, event.type, value_on(topic, event))

    def raw(self, topic: str, key: str, event_type: str, value: bytes | None, **headers: str) -> Message:
        self._count += 1
        (own,) = headers_of_each(self._headers | headers, [event_type], self._count)
        return Message(topic, key, value, own)

    def series(self, topic: str, parts: Iterable[tuple[str, str, bytes]], **headers: str) -> Iterator[Series]:
        """Like `raw` for each key, event type and value."""
        for batch in in_batches(parts, lambda part: len(part[2]), SERIES_BYTES):
            keys, types, values = zip(*batch, strict=True)
            first, self._count = self._count + 1, self._count + len(batch)
            yield Series(topic, keys, values, self._headers | headers, types, first)


@lru_cache(maxsize=1)
def _clock(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))


def value_on(topic: str, event: Event) -> bytes:
    # Nobody embeds a chunk that has yet to be validated, so its bare fields will do.
    return encode(vars(event) if topic in (RAW, ENRICHED) else event)


def trace_id(headers: dict[str, str]) -> str | None:
    parts = headers.get(TRACEPARENT, "").split("-")
    return parts[1] if len(parts) == 4 and len(parts[1]) == 32 else None


def sequence_of(headers: dict[str, str]) -> int | None:
    text = headers.get(SEQUENCE, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) <= 20 else None
