import random
import subprocess
import sys
import time
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from chunkmill import chunk_file
from tests.support.pipeline import log_arguments

pytest.importorskip("qdrant_client", reason="needs the `consumer` dependency group")
pytest.importorskip("onnxruntime", reason="needs the `consumer` dependency group")

from examples.consumers import vector_store

WORDS = ["valve", "pump", "seal", "shaft", "gauge", "filter", "flange", "motor", "bearing", "hose", "tank"]
MANUAL = """# Handbook

## Leave

{leave}

## Laptops

{laptops}
""".format(
    leave="Staff get twenty-five days of paid holiday a year, booked with their manager. " * 12,
    laptops="A broken computer is replaced by the help desk within two working days. " * 12,
)


def paragraphs(count, seed):
    draw = random.Random(seed)
    return [" ".join(draw.choices(WORDS, k=draw.randint(30, 70))).capitalize() + "." for _ in range(count)]


class WordCounts:
    """Stands in for the model, and remembers what it was given."""

    def __init__(self):
        self.texts = []

    def __call__(self, text):
        self.texts.append(text)
        vector = [0.0] * vector_store.DIMENSIONS
        for word in text.split():
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        return vector


async def synced(folder, settings):
    """Opens the store afresh, as the command does. Returns what was embedded and what is stored."""
    embed = WordCounts()
    with closing(vector_store.VectorStore(folder, embed)) as store:
        await vector_store.sync(store, **log_arguments(settings))
        embedded = list(embed.texts)
        return embedded, {chunk.key: chunk.span for chunk in store.search("pump", limit=1000)}


def fresh(path):
    return chunk_file(path, document_id=path.name)


async def test_only_new_keys_are_embedded_and_the_store_follows_the_bucket(mill, settings, bucket, tmp_path):
    manual, body = bucket / "manual.md", paragraphs(60, seed=1)
    manual.write_text("\n\n".join(body))
    await mill.drain()
    before = {chunk.key: chunk.span for chunk in fresh(manual)}
    embedded, stored = await synced(tmp_path / "vectors", settings)
    assert (len(embedded), stored) == (len(before), before)

    manual.write_text("\n\n".join(body[:20] + paragraphs(1, seed=2) + body[20:]))
    await mill.drain()
    after = fresh(manual)
    embedded, stored = await synced(tmp_path / "vectors", settings)
    assert embedded == [chunk.embedding_text for chunk in after if chunk.key not in before]
    assert 1 <= len(embedded) <= 3 < len(after)
    assert stored == {chunk.key: chunk.span for chunk in after}

    manual.unlink()
    await mill.drain()
    assert await synced(tmp_path / "vectors", settings) == ([], {})


@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
async def test_a_store_that_missed_an_expired_tombstone_is_rebuilt(
    mill, log, settings, bucket, tmp_path, capsys
):
    (bucket / "kept.md").write_text("The pump stays.")
    (bucket / "gone.md").write_text("The valve goes.")
    await mill.drain()
    await synced(tmp_path / "vectors", settings)
    (bucket / "gone.md").unlink()
    await mill.drain()
    await log.clean(time.time() + 31 * 86400)

    _, stored = await synced(tmp_path / "vectors", settings)
    assert list(stored) == [chunk.key for chunk in fresh(bucket / "kept.md")]
    assert "rebuilding" in capsys.readouterr().err


@pytest.mark.models
@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
async def test_the_command_answers_by_meaning_with_the_heading_path_and_lines(
    mill, settings, bucket, tmp_path
):
    def run(*arguments):
        command = [sys.executable, Path(vector_store.__file__), "--store", tmp_path / "vectors", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    (bucket / "handbook.md").write_text(MANUAL)
    await mill.drain()
    assert run("sync", "--state", settings.state) == "2 embedded, 0 updated, 0 removed\n"
    assert run("query", "My notebook PC died").startswith("handbook.md:7-9  Handbook > Laptops\n")

    (bucket / "handbook.md").write_text(MANUAL.replace("## Leave\n", "## Leave\n\nAsk early.\n"))
    await mill.drain()
    assert run("sync", "--state", settings.state) == "1 embedded, 1 updated, 1 removed\n"
    assert run("query", "My notebook PC died").startswith("handbook.md:9-11  Handbook > Laptops\n")
