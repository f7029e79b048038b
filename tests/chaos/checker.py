"""Compares the topics with a clean run. Each finding begins with its kind and a colon."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby, pairwise

from chunkmill.model.events import Chunk
from tests.chaos.witnesses import ARRIVED, CURRENT, DEAD, RAW, RUNS, SOURCES, STATUS, VALIDATED


@dataclass(frozen=True)
class Run:
    """Neighbouring records that one stage wrote in one go about one arrival."""

    document: str
    sequence: int
    events: list

    @property
    def kind(self):
        return self.events[0]["type"]

    @property
    def chunks(self):
        return [event for event in self.events if event["type"] == "chunk"]

    @property
    def outcome(self):
        """In the terms of `Truth.final`."""
        return {"document.removed": "deleted", "document.failed": "bad"}.get(self.kind) or self.events[0][
            "version"
        ]


def runs_in(records):
    def origin(record):
        return record.key, int(record.headers["ce_sequence"]), record.headers["traceparent"]

    return [
        Run(key, sequence, [r.value for r in run]) for (key, sequence, _), run in groupby(records, origin)
    ]


def all_runs(evidence, topic):
    return [run for records in evidence.records[topic].values() for run in runs_in(records)]


def all_records(evidence, topic):
    return [record for records in evidence.records[topic].values() for record in records]


def runs_are_whole(evidence, _):
    for topic in RUNS:
        for run in all_runs(evidence, topic):
            if run.kind in ("document.removed", "document.failed") and len(run.events) == 1:
                continue
            counted = run.events[-1].get("chunk_count", -1)
            indexes = [chunk["index"] for chunk in run.chunks]
            if run.kind != "document.started" or counted < 0 or indexes != list(range(counted)):
                yield f"partial: {run.document} #{run.sequence} on {topic}"


def runs_are_unbroken(evidence, _):
    for topic in RUNS:
        for records in evidence.records[topic].values():
            writings = [origin for origin, _ in groupby(records, lambda r: (r.key, r.headers["traceparent"]))]
            for (document, _), count in Counter(writings).items():
                if count > 1:
                    yield f"interleaved: {document} on {topic}"


def runs_come_once_and_in_order(evidence, _):
    for topic in RUNS:
        for records in evidence.records[topic].values():
            runs = runs_in(records)
            for (document, sequence), count in Counter((run.document, run.sequence) for run in runs).items():
                if count > 1:
                    yield f"doubled: {document} #{sequence} on {topic}"
            for earlier, later in pairwise(runs):
                if later.sequence < earlier.sequence:
                    yield f"out of order: {later.document} #{later.sequence} on {topic}"


def every_arrival_has_its_run(evidence, truth):
    """An arrival may rightly give nothing if its file changed, or was away, when the chunk stage came to it.

    The watcher announces a file that was away again, unless its last run is of that very fingerprint.
    Runs are matched by their trace, because a sequence is an offset only until the topic is made again.
    """
    answered = {_trace(record) for record in all_records(evidence, RAW)}
    arrivals = all_records(evidence, ARRIVED)
    if evidence.upsets & {"empty mount", "repointed link"}:
        last_cut = {record.key: record.headers.get("ce_fingerprint") for record in all_records(evidence, RAW)}
        arrivals = [
            record
            for key, record in {record.key: record for record in arrivals}.items()
            if key not in last_cut or last_cut[key] != record.value.get("fingerprint")
        ]
    for record in arrivals:
        if record.key not in truth.changed and _trace(record) not in answered:
            yield f"lost: {record.key} #{record.offset} on {RAW}"


def _trace(record):
    return record.key, record.headers["traceparent"].split("-")[1]


def every_run_is_passed_on(evidence, truth):
    """A stage may drop slow work on a file that has since changed, but only for the sake of a later run."""
    for source, topic in pairwise(RUNS):
        newest = {run.document: run.sequence for run in all_runs(evidence, source)}
        given, passed = (
            Counter((run.document, run.sequence, run.outcome) for run in all_runs(evidence, name))
            for name in (source, topic)
        )
        for document, sequence, outcome in given - passed:
            has_changed = document in truth.changed or "repointed link" in evidence.upsets
            if outcome in ("deleted", "bad") or sequence == newest[document] or not has_changed:
                yield f"lost: {document} #{sequence} on {topic}"
        yield from (
            f"unfounded: {document} #{sequence} on {topic}" for document, sequence, _ in passed - given
        )


def runs_equal_the_clean_run(evidence, truth):
    for run in all_runs(evidence, VALIDATED):
        if run.kind == "document.started":
            clean = truth.versions[run.document].get(run.outcome)
            if [Chunk.model_validate(chunk) for chunk in run.chunks] != clean:
                yield f"wrong: {run.document} #{run.sequence} is no version of that file"


def the_last_word_is_the_file_as_it_stands(evidence, truth):
    last_run = {run.document: run.outcome for run in all_runs(evidence, VALIDATED)}
    statuses = {record.key: record.value for record in all_records(evidence, STATUS)}
    for document, final in truth.final.items():
        status = statuses.get(document) or {"state": "removed"}
        reported = {"removed": "deleted", "failed": "bad"}.get(status["state"]) or status["version"]
        for topic, found in ((VALIDATED, last_run.get(document, "deleted")), (STATUS, reported)):
            if found != final:
                yield f"stale: {document} ends as {found} on {topic}, not {final}"


def the_live_set_is_the_last_good_versions(evidence, _):
    good = defaultdict(list)
    for run in all_runs(evidence, VALIDATED):
        if run.kind != "document.failed":
            good[run.document] = run.chunks
    expected = {chunk["key"]: chunk for chunks in good.values() for chunk in chunks}
    written = {}
    for record in all_records(evidence, CURRENT):
        if record.key in written and written[record.key] == record.value:
            yield f"doubled: chunk {record.key} on {CURRENT}"
        written[record.key] = record.value
    live = {key: value for key, value in written.items() if value}
    if "new chunks topic" in evidence.upsets:
        # A last good version cannot be cut again from a file that is now bad. Its status must own up to that.
        held = Counter(chunk["document_id"] for chunk in live.values())
        statuses = {record.key: record.value for record in all_records(evidence, STATUS)}
        for document, status in statuses.items():
            if status["state"] == "failed" and status["chunk_count"] == held[document]:
                for key in {chunk["key"] for chunk in good[document]} - live.keys():
                    del expected[key]
    for key in live.keys() - expected.keys():
        yield f"orphan: a chunk of {live[key]['document_id']} on {CURRENT}"
    for key, chunk in expected.items():
        if key not in live:
            yield f"lost: a chunk of {chunk['document_id']} on {CURRENT}"
        elif live[key] | {"version": None} != chunk | {"version": None}:
            yield f"stale: a chunk of {chunk['document_id']} on {CURRENT}"


def only_bad_versions_are_dead_letters(evidence, _):
    failed = Counter(run.document for run in all_runs(evidence, RAW) if run.kind == "document.failed")
    letters = Counter()
    for record in all_records(evidence, DEAD):
        letters[record.key] += 1
        if record.value["code"] != "file_too_large":
            yield f"dead letter: {record.value['code']}: {record.value['message']}"
    for document in (failed - letters) + (letters - failed):
        yield f"dead letter: {document} has {letters[document]} for {failed[document]} failures"


def no_partition_is_stuck(evidence, _):
    for stage, topic in SOURCES.items():
        for partition, records in evidence.records[topic].items():
            if records and evidence.positions[stage].get(partition, 0) <= records[-1].offset:
                yield f"stuck: {stage} has not finished partition {partition}"
    for topic, partition in evidence.open_transactions:
        yield f"stuck: a transaction is open on {topic} partition {partition}"


CHECKS = (
    runs_are_whole,
    runs_are_unbroken,
    runs_come_once_and_in_order,
    every_arrival_has_its_run,
    every_run_is_passed_on,
    runs_equal_the_clean_run,
    the_last_word_is_the_file_as_it_stands,
    the_live_set_is_the_last_good_versions,
    only_bad_versions_are_dead_letters,
    no_partition_is_stuck,
)


def findings(evidence, truth):
    return [finding for check in CHECKS for finding in check(evidence, truth)]


def reader_findings(evidence, offsets_read):
    """chunkmill's own reader must see what the witness sees. `offsets_read` is by topic and partition."""
    for topic in RUNS:
        for partition, records in evidence.records[topic].items():
            read = offsets_read.get((topic, partition), [])
            if evidence.aborted.get((topic, partition), set()).intersection(read):
                yield f"aborted output shows: on {topic} partition {partition}"
            elif read != [record.offset for record in records]:
                yield f"misread: {topic} partition {partition}"


def copy_findings(evidence, copy):
    """`copy` is a subscribers' group's: each key's document and index."""
    last = {record.key: record.value for record in all_records(evidence, CURRENT)}
    live = {key: (chunk["document_id"], chunk["index"]) for key, chunk in last.items() if chunk}
    for key in sorted(live.keys() | copy.keys()):
        if live.get(key) != copy.get(key):
            kind = "orphan" if key not in live else "stale" if key in copy else "lost"
            yield f"{kind}: a chunk of {(live.get(key) or copy[key])[0]} in the subscribers' copy"


def kinds(found):
    return {finding.partition(":")[0] for finding in found}
