"""Section handlers start chunks at deeper headings in some part of a book, and name their type."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from unicodedata import normalize

from chunkmill.model.errors import DocumentError, ErrorCode, SettingsError
from chunkmill.settings.files import suggestion
from chunkmill.strategies.headings.options import HandlerOptions

ENTRY_POINT_GROUP = "chunkmill.handlers"

Matcher = Callable[[tuple[str, ...]], bool]


@dataclass(frozen=True, slots=True)
class Handler:
    options: HandlerOptions
    matches: Matcher
    """Asked at each heading, with the path that ends in it."""


def build_handlers(tables: list[HandlerOptions]) -> list[Handler]:
    handlers = []
    for number, options in enumerate(tables, 1):
        try:
            matches = _plugged_in(options.entry_point) if options.entry_point else _by_path(options)
        except SettingsError as error:
            raise SettingsError(f"handlers[{number}].entry_point: {error}") from None
        handlers.append(Handler(options, matches))
    return handlers


def is_book(glob: str, document_id: str) -> bool:
    """`glob` may be on the file's stem, or on its whole id where two books share a stem."""
    glob, document_id = (normalize("NFC", name).casefold() for name in (glob, document_id))
    return any(
        glob == name or fnmatchcase(name, glob) for name in (PurePosixPath(document_id).stem, document_id)
    )


def _by_path(options: HandlerOptions) -> Matcher:
    *outer, last = [re.compile(normalize("NFC", pattern), re.I).fullmatch for pattern in options.path]

    def holds_in_order(path: tuple[str, ...]) -> bool:
        # Each search takes up the iterator where the one before left it.
        titles = iter(path)
        return all(any(map(matches, titles)) for matches in outer) and any(map(last, titles))

    def ends_in(path: tuple[str, ...]) -> bool:
        titles = iter(path[:-1])
        return bool(last(path[-1])) and all(any(map(matches, titles)) for matches in outer)

    return holds_in_order if options.levels else ends_in


def _plugged_in(name: str) -> Matcher:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        hint = f"; {suggestion(name, sorted(installed.names))}" if installed.names else ""
        raise SettingsError(f"no installed package has `{name}` in the group {ENTRY_POINT_GROUP}{hint}")
    try:
        method = installed[name].load()().matches
    except Exception as error:
        raise SettingsError(f"`{name}` must be a class with a method `matches(path)`: {error!r}") from None

    def matches(path: tuple[str, ...]) -> bool:
        try:
            return bool(method(list(path)))
        except Exception as error:
            cause = f"the handler `{name}` raised {error!r} at the heading `{path[-1]}`"
            raise DocumentError(ErrorCode.CRASHED, cause) from error

    return matches
