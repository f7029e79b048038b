import subprocess
import sys
from datetime import UTC, datetime, timedelta

from chunkmill.model.messages import ID, SERIES_BYTES, TYPE, Envelope, one_by_one, trace_id
from chunkmill.model.topics import RAW


def test_a_series_holds_the_messages_that_would_be_sent_one_by_one():
    envelope = Envelope("chunk", "a.md")
    parts = [(f"k{n}", f"type{n % 3}", bytes([n]) * (SERIES_BYTES // 4)) for n in range(10)]
    first = envelope.raw(RAW, "k", "opening", b"", ce_change="new")
    series = list(envelope.series(RAW, parts, ce_change="new"))
    messages = list(one_by_one([first, *series, envelope.raw(RAW, "k", "closing", None, ce_change="new")]))

    assert len(series) > 1
    assert [(one.key, one.headers[TYPE], one.value) for one in messages[1:-1]] == parts
    stem = first.headers[ID].removesuffix("-1")
    assert [one.headers[ID] for one in messages] == [f"{stem}-{number}" for number in range(1, 13)]
    blank = {TYPE: "", ID: ""}
    assert all(one.headers | blank == first.headers | blank for one in messages)


def test_the_time_is_utc_to_the_millisecond(monkeypatch):
    moment = datetime(2031, 2, 3, 4, 5, 59, 7000, UTC)
    for later in (moment, moment + timedelta(seconds=1)):
        monkeypatch.setattr("time.time_ns", lambda later=later: round(later.timestamp() * 1000) * 10**6)
        written = Envelope("chunk", "a.md").raw(RAW, "a.md", "chunk", b"").headers["ce_time"]
        assert written == later.isoformat(timespec="milliseconds")


def test_a_stage_keeps_the_trace_and_takes_an_id_of_its_own():
    arrival = Envelope("watch", "a.md").raw(RAW, "a.md", "chunk", b"").headers
    onward = Envelope("chunk", "a.md", arrival).raw(RAW, "a.md", "chunk", b"").headers
    assert trace_id(onward) == trace_id(arrival) is not None
    assert onward[ID] != arrival[ID]


def test_forked_programs_that_seed_their_random_numbers_share_no_id():
    program = """
import os, random
from chunkmill.model.messages import Envelope
child = os.fork()
random.seed(1)
os.write(1, Envelope("watch", "a").raw("t", "a", "chunk", b"").headers["ce_id"].encode() + b" ")
child and os.wait()
"""
    ids = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split()
    assert len(set(ids)) == 2
