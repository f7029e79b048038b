"""The paged reader: a document one window at a time, always with its outline."""

from os import PathLike
from pathlib import Path
from typing import Any

from chunkmill.model.limits import Limits
from chunkmill.ops.reading.paging import Pager
from chunkmill.ops.reading.replies import Format, Request
from chunkmill.strategies.windows.options import MAX_TOKENS


def read_document(
    path: str | PathLike[str],
    *,
    chunk_index: int | None = None,
    max_tokens: int = MAX_TOKENS,
    format: Format = "full",
    include_metadata: bool = True,
    exact: bool = False,
) -> dict[str, Any]:
    """One window of a file of any kind that chunkmill reads, as `chunkmill read` prints it.

    `chunk_index` counts from 0, and None is the first. `max_tokens` budgets an estimate of the blocks, or
    with `exact` the cl100k tokens of the whole reply as compact JSON. `success` is false, with an `error`, if
    there is no such window or an exact budget is too small. A bad file raises `DocumentError`.
    """
    request = Request(Path(path), max_tokens, format, include_metadata, exact)
    return Pager(request, Limits()).read(chunk_index or 0)


def get_document_stats(
    path: str | PathLike[str], *, max_tokens: int = MAX_TOKENS, exact: bool = False
) -> dict[str, Any]:
    """A file's size, as `chunkmill stats` prints it.

    `recommendedChunks` is the number of windows that `read_document` gives under the same arguments.
    """
    return Pager(Request(Path(path), max_tokens, exact=exact), Limits()).stats()
