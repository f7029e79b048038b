"""Where documents come from: a folder, or a prefix in an S3 bucket."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from chunkmill.buckets.contract import S3_SCHEME, Bucket
from chunkmill.buckets.folder import Folder
from chunkmill.model.errors import SettingsError
from chunkmill.settings import Settings


def locate(location: str) -> str:
    """The one spelling that a log records: an absolute path, or an s3:// URL with no final `/`."""
    if location.lower().startswith(S3_SCHEME):
        name, _, prefix = location[len(S3_SCHEME) :].partition("/")
        if not name:
            raise SettingsError(f"{location}: write an S3 bucket as s3://bucket or s3://bucket/prefix")
        return f"{S3_SCHEME}{name}/{prefix}".rstrip("/")
    if "://" in location:
        raise SettingsError(f"{location}: a bucket is a folder or an s3:// URL")
    try:
        folder = Path(location).expanduser().resolve(strict=True)
    except FileNotFoundError:
        raise SettingsError(f"{location}: there is no such folder") from None
    except (OSError, RuntimeError) as error:
        raise SettingsError(f"{location}: {error}") from None
    if not folder.is_dir():
        raise SettingsError(f"{location}: a bucket is a folder; for one file use `chunkmill chunk`")
    return str(folder)


@asynccontextmanager
async def open_bucket(location: str, settings: Settings) -> AsyncIterator[Bucket]:
    """Open what `locate` returned."""
    if location.startswith(S3_SCHEME):
        from chunkmill.buckets.s3 import open_s3

        async with open_s3(location, settings) as bucket:
            yield bucket
    else:
        own = [settings.spool, None if settings.broker else settings.state]
        yield Folder(location, own_folders=[folder for folder in own if folder])
