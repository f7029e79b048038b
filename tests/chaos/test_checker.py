"""The checker can fail: on a commit that is broken on purpose, and on evidence that is tampered with."""

import asyncio
import copy
from contextlib import asynccontextmanager

import pytest

from chunkmill.model.errors import PassingFault
from chunkmill.model.messages import one_by_one
from chunkmill.runtimes.service import open_service
from chunkmill.settings import Settings
from tests.chaos.author import FILE_BYTES, Author
from tests.chaos.checker import copy_findings, findings, kinds, reader_findings
from tests.chaos.witnesses import ARRIVED, CURRENT, DEAD, RAW, RUNS, STATUS, VALIDATED, witness_of
from tests.support.pipeline import drain


async def output_then_position(writer, messages, position):
    await writer.commit(messages, writer.position)


async def position_then_output(writer, messages, position):
    await writer.commit([], position)


async def half_of_the_output(writer, messages, position):
    await writer.commit(list(one_by_one(messages))[:2], writer.position)


BREAKAGES = {"chunk": output_then_position, "enrich": position_then_output, "validate": half_of_the_output}


class BrokenWriter:
    """A stage's first commit is made in two steps, with a crash between them."""

    def __init__(self, writer, stage, breakages):
        self.position, self._writer, self._stage, self._breakages = writer.position, writer, stage, breakages
        self.base = writer.base

    async def commit(self, messages, position):
        if first_step := self._breakages.pop(self._stage, None):
            await first_step(self._writer, messages, position)
            raise PassingFault("a crash in the middle of a commit")
        await self._writer.commit(messages, position)


async def test_a_commit_that_is_not_atomic_is_found_out(settings, bucket):
    author, breakages = Author(bucket, seed=1), dict(BREAKAGES)
    author.wave(added=12, changed=0)
    async with open_service(settings) as service:
        real_writer = service.log.writer

        @asynccontextmanager
        async def writer(stage, partition):
            async with real_writer(stage, partition) as real:
                yield BrokenWriter(real, stage, breakages)

        service.log.writer = writer
        await service.drain()
    found = findings(witness_of(settings).evidence(), author.truth())
    assert {"doubled", "lost", "partial"} <= kinds(found)


@pytest.fixture(scope="module")
def clean_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    (bucket := folder / "bucket").mkdir()
    watch = {"settle_seconds": 0}
    limits = {"file_bytes": FILE_BYTES}
    settings = Settings(bucket=str(bucket), state=folder / "state", partitions=1, watch=watch, limits=limits)
    author = Author(bucket, seed=2)
    for changed in (0, 16):
        author.wave(added=16, changed=changed)
        asyncio.run(drain(settings))
    return witness_of(settings).evidence(), author.truth()


def swap_two_runs_records(evidence):
    records = evidence.records[RAW][0]
    second = next(at for at, record in enumerate(records) if record.key != records[0].key)
    records[second - 1], records[second] = records[second], records[second - 1]


def put_the_first_run_last(evidence):
    records = evidence.records[VALIDATED][0]
    records.sort(
        key=lambda record, first=records[0].headers["ce_sequence"]: record.headers["ce_sequence"] == first
    )


def change_a_chunks_text(evidence):
    chunk = next(record for record in evidence.records[VALIDATED][0] if record.value["type"] == "chunk")
    chunk.value["chunk"]["content"] += "!"


def forget_the_tombstones(evidence):
    evidence.records[CURRENT][0] = [record for record in evidence.records[CURRENT][0] if record.value]


def drop_the_last_run(evidence):
    records = evidence.records[VALIDATED][0]
    last = records[-1].headers["ce_sequence"]
    records[:] = [record for record in records if record.headers["ce_sequence"] != last]


TAMPERINGS = {
    "lost": drop_the_last_run,
    "interleaved": swap_two_runs_records,
    "out of order": put_the_first_run_last,
    "wrong": change_a_chunks_text,
    "orphan": forget_the_tombstones,
    "stale": lambda evidence: evidence.records[STATUS][0].pop(),
    "dead letter": lambda evidence: evidence.records[DEAD][0].pop(),
    "stuck": lambda evidence: evidence.positions["publish"].clear(),
}


def test_a_clean_run_has_no_findings(clean_run):
    assert findings(*clean_run) == []


@pytest.mark.parametrize("kind", TAMPERINGS)
def test_tampering_is_found_out(clean_run, kind):
    evidence = copy.deepcopy(clean_run[0])
    TAMPERINGS[kind](evidence)
    assert kind in kinds(findings(evidence, clean_run[1]))


@pytest.mark.parametrize(
    ("upsets", "news", "expected"),
    [
        ({"empty mount"}, {}, set()),
        ({"empty mount"}, {"fingerprint": "never cut"}, {"lost"}),
        (set(), {}, {"lost"}),
    ],
)
def test_only_a_repeat_may_go_unanswered_and_only_if_files_were_away(clean_run, upsets, news, expected):
    evidence, truth = copy.deepcopy(clean_run[0]), clean_run[1]
    arrivals = evidence.records[ARRIVED][0]
    at, first = next((at, each) for at, each in enumerate(arrivals) if each.key not in truth.changed)
    repeat = first._replace(value=first.value | news, headers={"traceparent": "00-another-trace-01"})
    arrivals.insert(at + 1, repeat)
    evidence.upsets = upsets
    assert kinds(findings(evidence, truth)) == expected


def test_a_reader_that_shows_aborted_output_is_found_out(clean_run):
    evidence = copy.deepcopy(clean_run[0])
    read = {(topic, 0): [record.offset for record in evidence.records[topic][0]] for topic in RUNS}
    assert list(reader_findings(evidence, read)) == []
    evidence.aborted[RAW, 0] = {evidence.records[RAW][0].pop().offset}
    assert kinds(reader_findings(evidence, read)) == {"aborted output shows"}


def test_a_subscribers_copy_that_differs_is_found_out(clean_run):
    evidence = clean_run[0]
    last = {record.key: record.value for record in evidence.records[CURRENT][0]}
    true = {key: (chunk["document_id"], chunk["index"]) for key, chunk in last.items() if chunk}
    assert list(copy_findings(evidence, true)) == []
    _, (moved, (document, index)), *rest = true.items()
    removed = next(key for key, chunk in last.items() if not chunk)
    wrong = {moved: (document, index + 1), removed: (document, 0), **dict(rest)}
    assert kinds(copy_findings(evidence, wrong)) == {"lost", "stale", "orphan"}
