"""A folder as a bucket. Its location is resolved afresh for each call, so a repointed link is followed."""

import asyncio
import logging
import os
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Iterator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from chunkmill.buckets.contract import META_SUFFIX, Changed, Entry, ReadFault, Replaced, Unlisted
from chunkmill.buckets.names import refuse_escape
from chunkmill.buckets.threads import FileThreads, Step
from chunkmill.buckets.tree import ABSENT, Tree, as_prefix, reason
from chunkmill.model.errors import DocumentError, ErrorCode, PassingFault, SettingsError
from chunkmill.model.limits import Limits

PAGE = 2000
FOLDERS_AT_ONCE = 16
RETRY_SECONDS = 60
ROOT_SECONDS = 1
"""How often to ask whether the location still leads to the same folder. No notification says so."""
LEASE_SECONDS = 2


class Folder:
    """Hidden folders, links to folders, and anything but a regular file are no part of the bucket.

    A link that leads outside is listed and then refused by `read`, so that its owner gets a dead letter.
    """

    def __init__(self, location: str, own_folders: Iterable[Path] = (), limits: Limits | None = None) -> None:
        self.location = location
        self.notification_fault = ""
        self._own = [as_prefix(folder) for folder in own_folders]
        if as_prefix(location) in self._own:
            raise SettingsError(f"{location}: the state or spool folder cannot be the bucket itself")
        self._threads = FileThreads((limits or Limits()).read_seconds)
        self._folders: set[bytes] = set()

    async def listing(self) -> AsyncGenerator[list[Entry], None]:
        tree = await self._threads.insist(self._tree)
        paths, folders = deque([tree.root]), set()
        unlisted: dict[str, str] = {}
        while paths:
            batch = _next_batch(paths)
            try:
                page = await self._threads.insist(partial(tree.examine, batch))
            except OSError as error:
                await self._confirm(tree)
                raise PassingFault(f"cannot list {self.location}: {reason(error)}") from error
            paths.extendleft(reversed(page.paths))
            unlisted |= page.unlisted
            folders |= (found := {path for path in page.paths if path.endswith(b"/")})
            self._folders |= found
            if page.entries:
                yield page.entries
        # What vanished on the way was deleted only if the bucket itself is still there.
        await self._confirm(tree)
        self._folders = folders
        if unlisted:
            raise Unlisted(unlisted)

    async def stat(self, document_id: str) -> Entry | None:
        (entry,) = await self._stat_each(document_id)
        return entry

    async def stat_with_meta(self, document_id: str) -> tuple[Entry, Entry | None] | None:
        entry, meta = await self._stat_each(document_id, document_id + META_SUFFIX)
        return (entry, meta) if entry else None

    async def read(self, entry: Entry, *, growing: bool = False) -> AsyncGenerator[bytes, None]:
        refuse_escape(entry.id)
        if entry.fault:
            raise ReadFault(entry.id, entry.fault)
        pieces: Iterator[bytes] | None = None
        left = entry.size

        def next_piece(step: Step) -> bytes:
            nonlocal pieces
            pieces = pieces or self._tree(step).pieces(entry, growing)
            step(entry)
            piece = next(pieces, b"")
            # Closing the file in the same call saves a small one a second hand-over.
            return piece + next(pieces, b"") if len(piece) == left else piece

        try:
            while piece := await self._threads.run(next_piece):
                yield piece
                if not (left := left - len(piece)):
                    return
        except PermissionError as error:
            raise _forbidden() from error
        except OSError as error:
            raise (Changed() if error.errno in ABSENT else ReadFault(entry.id, reason(error))) from error

    async def being_written(self, document_ids: Sequence[str]) -> set[str]:
        tree = await self._threads.insist(self._tree)
        return await self._threads.insist(
            lambda step: {name for name in document_ids if tree.is_open_for_writing(name, step)},
            LEASE_SECONDS,
        )

    async def changes(self) -> AsyncGenerator[set[str] | None, None]:
        logging.getLogger("watchfiles").setLevel(logging.ERROR)
        while True:
            try:
                async with aclosing(self._changes_in(await self._threads.insist(self._tree))) as changes:
                    async for paths in changes:
                        yield paths
            except PassingFault:
                # The scan that this asks for names the fault.
                await asyncio.sleep(ROOT_SECONDS)
            yield None

    async def _changes_in(self, tree: Tree) -> AsyncGenerator[set[str] | None, None]:
        """Ends when the notifications must be set up again.

        Told to ignore a lack of permission, watchfiles ignores every error and leaves the remaining folders
        unwatched. So it is told that only once the error is known, to get what notifications there are.
        """
        from watchfiles._rust_notify import WatchfilesRustInternalError

        for in_part in (False, True):
            refusal = None
            try:
                async with aclosing(self._notifications(tree, in_part)) as changes:
                    async for paths in changes:
                        yield paths
            except* WatchfilesRustInternalError:
                # It gives up on a name that is not UTF-8, and on a new folder that it cannot watch.
                await asyncio.sleep(0.2)
            except* OSError as errors:
                refusal = errors.exceptions[0]
            if refusal is None:
                return
            await self._confirm(tree)
            self.notification_fault = _explained(refusal)
            yield None
        await asyncio.sleep(RETRY_SECONDS)

    async def _notifications(self, tree: Tree, in_part: bool) -> AsyncGenerator[set[str] | None, None]:
        from watchfiles import Change, awatch

        now = asyncio.get_running_loop().time
        retry_at = now() + RETRY_SECONDS
        watch = awatch(
            os.fsdecode(tree.root),
            watch_filter=None,
            debounce=150,
            rust_timeout=ROOT_SECONDS * 1000,
            yield_on_timeout=True,
            ignore_permission_denied=in_part,
        )
        async with aclosing(watch) as batches:
            async for batch in batches:
                if await self._threads.insist(self._tree) != tree or (in_part and now() > retry_at):
                    return
                if self.notification_fault and not in_part:
                    self.notification_fault = ""
                    yield None
                paths = {path for _, name in batch if tree.shows(path := os.fsencode(name))}
                moved = paths & {os.fsencode(name) for change, name in batch if change != Change.modified}
                # A folder that is moved in or away reports only itself.
                has_folder = bool(moved) and await self._threads.insist(partial(self._has_folder, moved))
                if has_folder:
                    yield None
                elif paths:
                    yield set(map(tree.id_of, paths))

    def _tree(self, step: Step) -> Tree:
        try:
            return Tree.at(self.location, self._own, step)
        except OSError as error:
            raise self._unreachable(error) from error

    async def _confirm(self, tree: Tree) -> None:
        if await self._threads.insist(self._tree) != tree:
            raise Replaced(f"{self.location} keeps changing to another folder")

    async def _stat_each(self, *ids: str) -> list[Entry | None]:
        refuse_escape(ids[0])
        try:
            return await self._threads.insist(partial(self._find, ids))
        except PermissionError as error:
            raise _forbidden() from error

    def _find(self, ids: Sequence[str], step: Step) -> list[Entry | None]:
        """A file is absent only if the bucket is still the same folder afterwards, and can be listed."""
        while True:
            tree = self._tree(step)
            entries = [tree.find(name, step) for name in ids]
            if all(entry and not entry.fault for entry in entries):
                return entries
            if self._tree(step) == tree:
                try:
                    os.scandir(tree.root).close()
                except OSError as error:
                    raise self._unreachable(error) from error
                return entries

    def _has_folder(self, paths: set[bytes], step: Step) -> bool:
        for path in paths:
            with suppress(OSError):
                step(path)
                if path + b"/" in self._folders or os.path.isdir(path):  # noqa: PTH112
                    return True
        return False

    def _unreachable(self, error: OSError) -> PassingFault:
        return PassingFault(f"cannot reach {self.location}: {reason(error)}")


def _forbidden() -> DocumentError:
    return DocumentError(ErrorCode.UNREADABLE, "chunkmill has no permission to read it")


def _explained(error: BaseException) -> str:
    if "watch limit" in str(error):
        return "the system's limit on watched folders is reached; raise fs.inotify.max_user_watches"
    return str(error)


def _next_batch(paths: deque[bytes]) -> list[bytes]:
    """Few folders are opened at once, and depth first, so that the queue never holds the whole bucket."""
    batch, folders = list[bytes](), 0
    while paths and len(batch) < PAGE and folders < FOLDERS_AT_ONCE:
        batch.append(path := paths.popleft())
        folders += path.endswith(b"/")
    return batch
