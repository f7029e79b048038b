"""Which of a bucket's files are documents, as far as their paths tell."""

from typing import Literal

from chunkmill.buckets.contract import META_SUFFIX
from chunkmill.profiles import Router
from chunkmill.readers.names import is_media, is_temporary
from chunkmill.settings import FILE_NAME

Kind = Literal["documents", "skipped", "ignored"]
"""Media and archives are skipped and counted. Nothing is said of what is ignored."""


def kind_by_name(path: str) -> Kind:
    # The settings may hold secrets, and lie in the bucket when that is or holds the current folder.
    if path.endswith(META_SUFFIX) or path.rpartition("/")[2] == FILE_NAME or is_temporary(path):
        return "ignored"
    return "skipped" if is_media(path) else "documents"


def kind_of(path: str, router: Router) -> Kind:
    """The same, under the settings `include` and `exclude`."""
    return kind_by_name(path) if router.admits(path) else "ignored"
