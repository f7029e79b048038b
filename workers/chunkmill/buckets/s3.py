"""A prefix in an S3 bucket, on AWS or any compatible server."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

import aiohttp
from aiobotocore.config import AioConfig
from aiobotocore.session import get_session
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError
from botocore.utils import is_s3express_bucket

from chunkmill.buckets.content_encoding import decoded
from chunkmill.buckets.contract import META_SUFFIX, S3_SCHEME, Changed, Entry, ReadFault
from chunkmill.buckets.names import refuse_escape
from chunkmill.buckets.notifications import notified_paths
from chunkmill.buckets.sqs import queued_paths
from chunkmill.model.errors import DocumentError, ErrorCode, PassingFault, SettingsError
from chunkmill.settings import Settings

PIECE_BYTES = 1024 * 1024
KEY_BYTES = 1024
CONNECTIONS = 32
_FAULTS = (BotoCoreError, ClientError, aiohttp.ClientError, OSError)
_OVERWRITTEN = {"PreconditionFailed", "NoSuchKey", "InvalidRange"}
_CLOSED_TO_US = {"AccessDenied", "InvalidObjectState", "InvalidRequest", "KMS.DisabledException"}
_CLOSED_TO_US |= {"KMS.NotFoundException", "KMS.KMSInvalidStateException", "KMS.AccessDeniedException"}


@asynccontextmanager
async def open_s3(location: str, settings: Settings) -> AsyncIterator["S3"]:
    """Makes one request, so that a wrong name or key is refused at start-up."""
    options = settings.s3
    if options.notifications_topic and not (options.notifications_broker or settings.broker):
        raise SettingsError("s3.notifications_topic needs s3.notifications_broker, or a `broker`")
    if options.notifications_topic and options.notifications_queue:
        raise SettingsError("give s3.notifications_topic or s3.notifications_queue, not both")
    config = AioConfig(
        retries={"mode": "standard", "total_max_attempts": options.attempts},
        s3={"addressing_style": options.addressing},
        connect_timeout=10,
        max_pool_connections=CONNECTIONS,
    )
    async with AsyncExitStack() as stack:
        try:
            opening = get_session().create_client(
                "s3", endpoint_url=options.endpoint, region_name=options.region, config=config
            )
            bucket = S3(location, await stack.enter_async_context(opening), settings)
        except (BotoCoreError, ValueError) as error:
            raise SettingsError(f"{location}: {error}") from None
        try:
            await bucket.check_access()
        except PassingFault as fault:
            if _is_lasting(fault.__cause__):
                raise SettingsError(str(fault)) from None
            raise
        yield bucket


class S3:
    def __init__(self, location: str, client: Any, settings: Settings) -> None:
        self.location = location
        self.notification_fault = ""
        self._name, _, folder = location.removeprefix(S3_SCHEME).partition("/")
        self._prefix = f"{folder}/" if folder else ""
        self._client = client
        self._settings = settings

    def listing(self) -> AsyncGenerator[list[Entry], None]:
        return self._pages(Prefix=self._prefix)

    async def stat(self, document_id: str) -> Entry | None:
        key = self._key(document_id)
        if not document_id or key.endswith("/") or len(key.encode()) > KEY_BYTES:
            return None
        try:
            head = await self._client.head_object(Bucket=self._name, Key=key)
        except ClientError as error:
            if _status(error) == 404 and key.endswith(META_SUFFIX):
                # It is asked for right after its document, which has just shown that the bucket is there.
                return None
            if _status(error) == 400 and not document_id.isprintable():
                return None
            # HEAD has no body to tell a missing key from a missing bucket or expired credentials.
            if _status(error) == 404 and is_s3express_bucket(self._name):
                await self.check_access()
                return None
            return await self._listed(document_id)
        except _FAULTS as error:
            raise self._fault(error) from error
        if "ContentLength" not in head or not _stamp(head):
            return await self._listed(document_id)
        return self._entry({**head, "Key": key, "Size": head["ContentLength"]})

    async def stat_with_meta(self, document_id: str) -> tuple[Entry, Entry | None] | None:
        entry = await self.stat(document_id)
        return (entry, await self.stat(document_id + META_SUFFIX)) if entry else None

    async def check_access(self) -> None:
        await self._list(Prefix=self._prefix, MaxKeys=1)

    async def read(self, entry: Entry, *, growing: bool = False) -> AsyncGenerator[bytes, None]:
        """The content, which is longer than `entry.size` if the object is stored compressed."""
        answer, most = await self._get(entry), self._settings.limits.file_bytes
        async with answer["Body"]:
            content = decoded(self._download(entry, answer), answer.get("ContentEncoding", ""), most)
            async with aclosing(content):
                async for piece in content:
                    yield piece

    async def being_written(self, document_ids: Sequence[str]) -> set[str]:
        """An object appears only once it is whole."""
        return set()

    async def changes(self) -> AsyncGenerator[set[str] | None, None]:
        options = self._settings.s3
        if options.notifications_queue:
            region = self._client.meta.region_name
            changes = queued_paths(options.notifications_queue, region, self._name, self._prefix)
        elif options.notifications_topic:
            changes = notified_paths(self._settings, self._name, self._prefix)
        else:
            return
        async with aclosing(changes):
            async for paths in changes:
                if isinstance(paths, set):
                    yield paths
                elif not (paths and self.notification_fault):
                    self.notification_fault = paths
                    yield None

    async def _download(self, entry: Entry, answer: dict[str, Any]) -> AsyncGenerator[bytes, None]:
        """A broken download goes on where it stopped. If-Match keeps both parts from the same object.

        Google Cloud Storage unpacks a gzipped object itself. Its reply then has no length and serves no
        range, so what was had before is passed over, and the object is looked at again afterwards.
        """
        is_as_stored = (_stamp(answer), answer.get("ContentLength")) == (entry.stamp, entry.size)
        done = 0
        for tries_left in reversed(range(self._settings.s3.attempts)):
            position = done if "ContentRange" in answer else 0
            try:
                async with answer["Body"] as body:
                    while piece := await body.read(PIECE_BYTES):
                        fresh, position = piece[done - position :], position + len(piece)
                        done += len(fresh)
                        if fresh:
                            yield fresh
                break
            except _FAULTS as error:
                if not tries_left:
                    raise ReadFault(entry.id, _reason(error)) from error
            rest = {"Range": f"bytes={done}-", "IfMatch": f'"{entry.stamp}"'} if is_as_stored else {}
            answer = await self._get(entry, **rest)
        if not is_as_stored:
            now = await self.stat(entry.id)
            if not now or (now.stamp, now.size) != (entry.stamp, entry.size):
                raise Changed

    async def _get(self, entry: Entry, **conditions: str) -> dict[str, Any]:
        request = {"Bucket": self._name, "Key": self._key(entry.id), **conditions}
        try:
            answer: dict[str, Any] = await self._client.get_object(**request)
        except ClientError as error:
            code = error.response["Error"].get("Code")
            if code in _OVERWRITTEN:
                raise Changed from None
            if code not in _CLOSED_TO_US:
                raise ReadFault(entry.id, _reason(error)) from error
            # If the listing is refused too, the credentials are at fault and not this object.
            await self.check_access()
            raise DocumentError(ErrorCode.UNREADABLE, f"S3 will not serve it ({_reason(error)})") from None
        except _FAULTS as error:
            raise ReadFault(entry.id, _reason(error)) from error
        if _stamp(answer) not in ("", entry.stamp):
            answer["Body"].close()
            raise Changed
        return answer

    async def _listed(self, document_id: str) -> Entry | None:
        """What a listing says of one object."""
        key = self._prefix + document_id
        if not is_s3express_bucket(self._name):
            first = map(self._entry, (await self._list(Prefix=key, MaxKeys=1)).get("Contents", ()))
            return next((entry for entry in first if entry.id == document_id), None)
        # A directory bucket lists only whole folders, and in no order.
        async with aclosing(self._pages(Prefix=key[: key.rfind("/") + 1], Delimiter="/")) as pages:
            async for page in pages:
                for entry in page:
                    if entry.id == document_id:
                        return entry
        return None

    async def _pages(self, **request: str) -> AsyncGenerator[list[Entry], None]:
        while True:
            page = await self._list(**request)
            # A key that ends in `/` is how consoles fake a folder.
            yield [self._entry(each) for each in page.get("Contents", ()) if not each["Key"].endswith("/")]
            if not page.get("IsTruncated"):
                return
            token = page.get("NextContinuationToken")
            if not token or token == request.get("ContinuationToken"):
                raise PassingFault(f"{self.location}: the listing was cut short with no way to go on")
            request["ContinuationToken"] = token

    async def _list(self, **request: Any) -> dict[str, Any]:
        try:
            page: dict[str, Any] = await self._client.list_objects_v2(Bucket=self._name, **request)
        except _FAULTS as error:
            raise self._fault(error) from error
        if "IsTruncated" not in page:
            # Such as a proxy's greeting, which would otherwise pass for an empty bucket.
            raise PassingFault(f"{self.location}: the server's answer is not an S3 listing")
        return page

    def _key(self, document_id: str) -> str:
        # A key may well begin with `/`. But some servers resolve `..`, which would leave the prefix.
        refuse_escape(document_id.lstrip("/"))
        return self._prefix + document_id

    def _entry(self, listed: dict[str, Any]) -> Entry:
        document_id, stamp = listed["Key"][len(self._prefix) :], listed["ETag"].strip('"')
        return Entry(document_id, listed["Size"], stamp, listed["LastModified"].timestamp())

    def _fault(self, error: Exception) -> PassingFault:
        return PassingFault(f"{self.location}: {_reason(error)}")


def _stamp(answer: dict[str, Any]) -> str:
    """Empty if the ETag is missing or weak, as when the server has changed the bytes on the way."""
    tag: str = answer.get("ETag", "")
    return "" if tag.startswith("W/") else tag.strip('"')


def _status(error: Any) -> int:
    return int(error.response["ResponseMetadata"].get("HTTPStatusCode", 0))


def _reason(error: Any) -> str:
    if isinstance(error, NoCredentialsError):
        return "there are no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
    if isinstance(error, ClientError):
        return f"{error.response['Error'].get('Code')}: {error.response['Error'].get('Message')}"
    return str(error) or type(error).__name__


def _is_lasting(error: BaseException | None) -> bool:
    if isinstance(error, ClientError):
        return _status(error) in (301, 400, 401, 403, 404)
    return isinstance(error, NoCredentialsError | ParamValidationError)
