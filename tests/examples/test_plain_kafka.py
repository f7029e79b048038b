import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from chunkmill import chunk_file
from examples.consumers import plain_kafka

pytestmark = [pytest.mark.kafka, pytest.mark.parametrize("settings", ["kafka"], indirect=True)]

# The example runs as a script in which `import chunkmill` would fail.
WITHOUT_CHUNKMILL = (
    "import runpy, sys; sys.modules['chunkmill'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


def mirrored(settings, database):
    flags = [settings.broker, "--prefix", settings.prefix, "--database", database]
    subprocess.run([sys.executable, "-c", WITHOUT_CHUNKMILL, plain_kafka.__file__, *flags], check=True)
    with closing(sqlite3.connect(database)) as connection:
        return dict(connection.execute("SELECT key, content FROM chunks"))


def fresh(bucket):
    return {c.key: c.content for path in bucket.iterdir() for c in chunk_file(path, document_id=path.name)}


def change(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


async def test_the_mirror_follows_edits_and_deletes_from_where_it_stopped(mill, settings, bucket, tmp_path):
    database = tmp_path / "chunks.sqlite"
    for name in ("pump", "valve", "seal"):
        (bucket / f"{name}.md").write_text(f"# {name}\n\nAbout the {name}.\n")
    await mill.drain()
    assert mirrored(settings, database) == fresh(bucket)

    # Reading the topic again from its start would undo this mark.
    change(database, "UPDATE chunks SET content = 'mark' WHERE document_id = 'seal.md'")
    (bucket / "pump.md").write_text("# pump\n\nSomething else entirely.\n")
    (bucket / "valve.md").unlink()
    await mill.drain()
    expected = {key: "mark" if "seal" in content else content for key, content in fresh(bucket).items()}
    assert mirrored(settings, database) == expected


async def test_a_mirror_older_than_the_tombstones_starts_again(mill, settings, bucket, tmp_path):
    database = tmp_path / "chunks.sqlite"
    (bucket / "pump.md").write_text("About the pump.\n")
    await mill.drain()
    mirrored(settings, database)
    change(database, "INSERT INTO chunks (key) VALUES ('stale'); UPDATE positions SET caught_up_at = 0")
    assert mirrored(settings, database) == fresh(bucket)
