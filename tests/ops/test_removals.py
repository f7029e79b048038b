import shutil

import pytest

from tests.support.index import live_records, write
from tests.support.pipeline import chunkmill, log_flags


@pytest.mark.parametrize("settings", ["embedded"], indirect=True)
async def test_held_removals_are_listed_and_take_effect_once_confirmed(mill, log, bucket):
    names = sorted(f"docs/{n}.md" for n in range(20))
    for name in [*names, "kept.md"]:
        write(bucket, name, name)
    await mill.drain()
    shutil.rmtree(bucket / "docs")
    assert chunkmill("removals", *log_flags(mill.settings)).stdout.splitlines() == names
    assert (await mill.drain()).held == 20
    assert len(await live_records(log)) == 21
    chunkmill("removals", "--confirm", *log_flags(mill.settings))
    assert (await mill.drain()).held == 0
    assert [record["document_id"] for record in (await live_records(log)).values()] == ["kept.md"]
