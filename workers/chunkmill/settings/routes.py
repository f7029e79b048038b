"""Routes and globs: which documents are read, and how."""

import codecs
import re
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field, JsonValue

from chunkmill.settings.section import Section


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"`{name}` is not a text encoding; try utf-8, cp1252 or shift_jis") from None
    return codecs.lookup(name).name


Encoding = Annotated[str, AfterValidator(_known_encoding)]


class Route(Section):
    match: str = Field(min_length=1, description="A glob on the document id.")
    profile: str | None = Field(None, description="A built-in profile's name, or a profile file.")
    encoding: Encoding | None = Field(None, description="The encoding of these files, instead of a guess.")
    attributes: dict[str, JsonValue] = Field(default_factory=dict, description="Given to every chunk.")


def matches(glob: str, document_id: str) -> bool:
    """`*` stays within a folder and `**` crosses folders. A glob with no `/` matches a name at any depth.

    Case is ignored, so that `*.pdf` also means SCAN.PDF.
    """
    return glob == document_id or any(pattern.match(document_id) for pattern in _compiled(glob))


@cache
def _compiled(glob: str) -> list[re.Pattern[Any]]:
    from wcmatch import glob as wild

    flags = wild.GLOBSTAR | wild.DOTGLOB | wild.BRACE | wild.MATCHBASE | wild.FORCEUNIX | wild.IGNORECASE
    whole_folder = f"{glob}**" if glob.endswith("/") else glob
    return [
        re.compile(pattern) for pattern in wild.translate(whole_folder.removeprefix("./"), flags=flags)[0]
    ]
