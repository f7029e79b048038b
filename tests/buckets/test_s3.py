import asyncio
import os
from contextlib import asynccontextmanager, suppress

import pytest

from chunkmill.buckets import open_bucket
from chunkmill.buckets.contract import Changed
from chunkmill.model.errors import DocumentError, PassingFault, SettingsError
from chunkmill.settings import Settings
from tests.support.index import changed, fresh_records, live_records, manual
from tests.support.services import free_port

pytestmark = pytest.mark.s3

ODD_NAMES = ["a b.md", "a+b.md", "a%20b.md", "été/café au lait+1.md", "手册/&<?#>.md"]


def opened(objects, endpoint=None, **options):
    settings = Settings(s3={"endpoint": endpoint or objects.endpoint, **options})
    return open_bucket(f"s3://{objects.name}/my docs", settings)


async def content(bucket, entry):
    return b"".join([piece async for piece in bucket.read(entry)])


@asynccontextmanager
async def breaking_link(endpoint, after_bytes, on_break):
    """A relay to the server that drops each connection once it has carried so many bytes back."""

    async def carry(source, target, limit):
        with suppress(ConnectionError):
            while limit and (data := await source.read(min(limit, 65536))):
                target.write(data)
                await target.drain()
                limit -= len(data)
        if not limit:
            await on_break()
        target.close()

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", endpoint.rpartition(":")[2])
        await asyncio.gather(carry(from_client, to_server, 10**9), carry(from_server, to_client, after_bytes))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_a_listing_of_several_pages_has_every_key_under_the_prefix(objects):
    names = [*ODD_NAMES, *(f"many/é +{n}.md" for n in range(1010))]
    await asyncio.gather(*(objects.put(f"my docs/{name}", name.encode()) for name in names))
    await objects.put("my docs/folder/", b"")
    await objects.put("my docs too/other.md", b"other")
    async with opened(objects) as bucket:
        pages = [page async for page in bucket.listing()]
        listed = {entry.id: entry for page in pages for entry in page}
        assert len(pages) == 2
        assert sorted(listed) == sorted(names)
        for name in ODD_NAMES:
            entry = await bucket.stat(name)
            assert (entry.size, entry.stamp) == (listed[name].size, listed[name].stamp)
            assert await content(bucket, entry) == name.encode()


async def test_a_missing_key_is_told_from_a_missing_bucket(objects):
    await objects.put("my docs/a.md.bak", b"")
    async with opened(objects) as bucket:
        assert await bucket.stat("a.md") is None
        assert await bucket.stat("x" * 2000) is None
        await objects.delete("my docs/a.md.bak")
        await objects.client.delete_bucket(Bucket=objects.name)
        with pytest.raises(PassingFault, match="NoSuchBucket"):
            await bucket.stat("a.md")
        with pytest.raises(PassingFault):
            await anext(bucket.listing())


async def test_an_id_cannot_climb_out_of_the_prefix(objects):
    async with opened(objects) as bucket:
        with pytest.raises(DocumentError, match="outside"):
            await bucket.stat("../other.md")


async def test_an_object_overwritten_or_deleted_before_the_read_is_noticed(objects):
    await objects.put("my docs/a.md", b"one")
    async with opened(objects) as bucket:
        entry = await bucket.stat("a.md")
        await objects.put("my docs/a.md", b"two")
        with pytest.raises(Changed):
            await content(bucket, entry)
        await objects.delete("my docs/a.md")
        with pytest.raises(Changed):
            await content(bucket, entry)


async def test_a_broken_download_goes_on_where_it_stopped(objects):
    data, breaks = os.urandom(1_000_000), []
    await objects.put("my docs/a.md", data)

    async def count():
        breaks.append(True)

    async with (
        breaking_link(objects.endpoint, 600_000, count) as link,
        opened(objects, link, attempts=20) as bucket,
    ):
        assert await content(bucket, await bucket.stat("a.md")) == data
    assert breaks


async def test_an_overwrite_during_a_download_never_mixes_two_versions(objects):
    await objects.put("my docs/a.md", b"1" * 1_000_000)

    async def overwrite():
        await objects.put("my docs/a.md", b"2" * 1_000_000)

    async with breaking_link(objects.endpoint, 600_000, overwrite) as link, opened(objects, link) as bucket:
        with pytest.raises(Changed):
            await content(bucket, await bucket.stat("a.md"))


async def test_a_wrong_bucket_or_key_is_refused_at_start_up(objects, monkeypatch):
    objects.name += "-not"
    with pytest.raises(SettingsError, match="NoSuchBucket"):
        await opened(objects).__aenter__()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    with pytest.raises(SettingsError, match="SignatureDoesNotMatch") as refusal:
        await opened(objects).__aenter__()
    assert "wrong-secret" not in str(refusal.value)


async def test_a_server_that_is_down_is_a_passing_fault(objects):
    with pytest.raises(PassingFault, match="connect"):
        await opened(objects, f"http://127.0.0.1:{free_port()}", attempts=1).__aenter__()


class TestThroughThePipeline:
    @pytest.fixture
    def settings(self, settings, objects):
        return changed(settings, bucket=f"s3://{objects.name}/my docs", s3={"endpoint": objects.endpoint})

    async def test_the_index_follows_the_bucket(self, mill, log, objects):
        first, second, third = ODD_NAMES[:3]
        for name in (first, second, third):
            await objects.put(f"my docs/{name}", manual(name).encode())
        await objects.put("my docs/empty.md", b"")
        assert (await mill.drain()).announced == 4
        assert (await mill.drain()).announced == 0
        await objects.delete(f"my docs/{first}")
        await objects.put(f"my docs/{second}", manual("new").encode())
        await objects.put(f"my docs/{third}.meta.json", b'{"groups": ["hr"]}')
        await mill.drain()
        assert await live_records(log) == fresh_records(manual("new"), second) | fresh_records(
            manual(third), third, {"groups": ["hr"]}
        )
