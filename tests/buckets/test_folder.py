import os
import sys

import pytest

from chunkmill.buckets import locate
from chunkmill.buckets.contract import Changed
from chunkmill.buckets.folder import Folder
from chunkmill.buckets.tree import PIECE_BYTES
from chunkmill.model.errors import DocumentError, ErrorCode, PassingFault, SettingsError
from tests.support.index import write

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def folder(bucket):
    return Folder(locate(str(bucket)), [bucket / "state"])


async def listed(folder):
    return {entry.id: entry async for page in folder.listing() for entry in page}


async def content(folder, document_id):
    return b"".join([piece async for piece in folder.read(await folder.stat(document_id))])


async def test_listing_and_stat_agree_on_files_in_any_script(folder, bucket):
    names = ["a.md", "深/い/手册 1.md", "دليل+%20.txt", "line\nbreak.md"]
    for name in names:
        write(bucket, name, name)
    assert await listed(folder) == {name: await folder.stat(name) for name in names}
    assert [await content(folder, name) for name in names] == [name.encode() for name in names]


async def test_a_document_is_found_together_with_its_meta_file(folder, bucket):
    for name in ("a.md", "a.md.meta.json", "b.md", "gone.md.meta.json"):
        write(bucket, name, "{}")
    entries = await listed(folder)
    assert await folder.stat_with_meta("a.md") == (entries["a.md"], entries["a.md.meta.json"])
    assert await folder.stat_with_meta("b.md") == (entries["b.md"], None)
    assert await folder.stat_with_meta("gone.md") is None


@on_linux
async def test_a_name_that_is_not_utf8_can_be_read_by_its_id(folder, bucket):
    write(bucket, os.fsdecode(b"d\xe9/caf\xe9.md"), "latin")
    assert list(await listed(folder)) == [r"d\xe9/caf\xe9.md"]
    assert await content(folder, r"d\xe9/caf\xe9.md") == b"latin"


@pytest.mark.parametrize(
    "alias", ["./é.md", "sub//b.md", "sub", "sub/", "", r"\xc3\xa9.md", "a\0", "x" * 999]
)
async def test_a_file_answers_to_one_id_only(folder, bucket, alias):
    write(bucket, "é.md", "a")
    write(bucket, "sub/b.md", "b")
    assert await folder.stat(alias) is None


async def test_the_state_folder_pipes_and_loops_are_no_part_of_it(folder, bucket):
    write(bucket, "state/log.md", "ours")
    write(bucket, "statement.md", "theirs")
    os.mkfifo(bucket / "pipe.md")
    (bucket / "to-pipe.md").symlink_to("pipe.md")
    (bucket / "loop").symlink_to(".")
    (bucket / "self.md").symlink_to("self.md")
    (bucket / "broken.md").symlink_to("nowhere")
    assert list(await listed(folder)) == ["statement.md"]
    for name in ("state/log.md", "pipe.md", "to-pipe.md", "loop/statement.md", "self.md", "broken.md"):
        assert await folder.stat(name) is None


async def test_a_link_within_the_bucket_is_read(folder, bucket):
    (bucket / "latest.md").symlink_to(write(bucket, "v2.md", "two"))
    assert await content(folder, "latest.md") == b"two"


@pytest.mark.parametrize("name", ["../secret.md", "sub/../../secret.md", "link.md", "out/secret.md", None])
async def test_a_path_that_leads_outside_is_refused(folder, bucket, tmp_path, name):
    secret = write(tmp_path, "secret.md", "secret")
    (bucket / "link.md").symlink_to(secret)
    (bucket / "out").symlink_to(tmp_path)
    with pytest.raises(DocumentError) as refusal:
        await content(folder, name or str(secret))
    assert refusal.value.code == ErrorCode.OUTSIDE_BUCKET


@pytest.mark.parametrize("replacement", [lambda path: path.write_text("longer"), os.mkfifo, lambda _: None])
async def test_a_file_replaced_before_the_read_is_noticed(folder, bucket, replacement):
    path = write(bucket, "a.md", "one")
    entry = await folder.stat("a.md")
    path.unlink()
    replacement(path)
    with pytest.raises(Changed):
        await anext(folder.read(entry))


async def test_a_file_that_changes_during_the_read_is_noticed(folder, bucket):
    path = write(bucket, "a.md", b"x" * 3 * PIECE_BYTES)
    pieces = folder.read(await folder.stat("a.md"))
    await anext(pieces)
    path.write_text("short")
    with pytest.raises(Changed):
        await anext(pieces)


async def test_a_missing_bucket_is_a_fault_and_not_a_missing_file(folder, bucket):
    bucket.rmdir()
    with pytest.raises(PassingFault):
        await listed(folder)
    with pytest.raises(PassingFault):
        await folder.stat("a.md")


@on_linux
async def test_it_knows_which_files_are_open_for_writing(folder, bucket):
    with write(bucket, "read.md", "a").open(), (bucket / "written.md").open("w"):
        assert await folder.being_written(["read.md", "written.md", "none.md"]) == {"written.md"}
    assert await folder.being_written(["written.md"]) == set()


def test_a_location_has_one_spelling(bucket):
    assert locate(f"{bucket}/./") == str(bucket.resolve())
    assert locate("S3://docs/manuals/") == "s3://docs/manuals"
    assert locate("s3://docs") == "s3://docs"


@pytest.mark.parametrize(
    ("location", "cause"),
    [("no/such", "no such folder"), (__file__, "is a folder"), ("gs://x", "s3://"), ("s3://", "s3://bucket")],
)
def test_a_wrong_location_is_refused(location, cause):
    with pytest.raises(SettingsError, match=cause):
        locate(location)


def test_the_state_cannot_be_the_bucket_itself(bucket):
    with pytest.raises(SettingsError, match="bucket itself"):
        Folder(str(bucket), [bucket])
