"""Gives a record the keys and types of the schema, or refuses it."""

from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError

from chunkmill.model.events import Chunk
from chunkmill.strategies.tiered.record import Metadata, TieredRecord, add_note, blank_metadata
from chunkmill.strategies.tiered.validation.codes import Code, Report, refusal

# The event or the letter settles these, so no value of theirs is beyond repair.
DERIVED = frozenset(
    {
        *("letter_year", "letter_date", "source_file", "section_hierarchy", "chunk_tier", "parent_chunk_id"),
        *("child_chunk_ids", "has_table", "token_count", "char_count", "source_span", "primary_year"),
        *("start_char", "end_char_exclusive"),
    }
)


def conform(chunk: Chunk, facts: dict[str, Any], tier: int, report: Report) -> None:
    """`tier` is the one that the chunk's place implies. The id is left to those who know its neighbours."""
    record = chunk.chunk
    if not chunk.content.strip():
        raise refusal(chunk, Code.INVARIANT, "it has no content")
    with suppress(ValidationError):
        TieredRecord.model_validate(record)
        return
    for key in [key for key in record if key not in TieredRecord.model_fields]:
        del record[key]
        report.repaired(chunk, Code.INVARIANT, f"dropped the unknown key `{key}`")
    given = record.get("metadata")
    if not isinstance(given, dict):
        raise refusal(chunk, Code.MISSING_FIELD, "it has no metadata object")
    span, hierarchy = chunk.span, chunk.heading_path or [facts["source_file"]]
    blank = blank_metadata(facts, hierarchy, tier, chunk.content, chunk.token_count, span.start, span.end)
    if "table_data" in given and not _fits(Metadata, "table_data", given["table_data"]):
        given["table_data"] = _tables(chunk, given["table_data"], hierarchy[-1])
        report.repaired(chunk, Code.TABLE_DATA, "made `table_data` a list of well-formed tables")
    added: list[str] = []
    metadata = _conformed(chunk, Metadata, given, blank, added, report)
    if added:
        add_note(metadata, f"Default added for {', '.join(added)}")
    chunk.chunk = {"chunk_id": record.get("chunk_id"), "content": chunk.content, "metadata": metadata}


def _conformed(
    chunk: Chunk,
    model: type[BaseModel],
    given: dict[str, Any],
    blank: dict[str, Any],
    added: list[str],
    report: Report,
) -> dict[str, Any]:
    for key in sorted(given.keys() - blank.keys()):
        report.repaired(chunk, Code.INVARIANT, f"dropped the unknown key `{key}`")
    values = {}
    for key, default in blank.items():
        inner: Any = model.model_fields[key].annotation
        if key not in given:
            values[key] = default
            added.append(key)
            report.repaired(chunk, Code.MISSING_FIELD, f"added the missing key `{key}`")
        elif isinstance(default, dict) and isinstance(given[key], dict):
            values[key] = _conformed(chunk, inner, given[key], default, added, report)
        elif _fits(model, key, given[key]):
            values[key] = given[key]
        else:
            values[key] = _coerced(chunk, model, key, given[key], default)
            report.repaired(
                chunk, Code.INVARIANT, f"`{key}` was {given[key]!r:.60} and is {values[key]!r:.60}"
            )
    return values


def _coerced(chunk: Chunk, model: type[BaseModel], key: str, value: Any, default: Any) -> Any:
    adapter = _adapter(model, key)
    for reading in _readings(model.model_fields[key].annotation, value, default):
        with suppress(ValidationError):
            return adapter.dump_python(adapter.validate_python(reading, strict=False))
    if value is None or key in DERIVED:
        return default
    raise refusal(chunk, Code.INVARIANT, f"`{key}` cannot be {value!r:.60}")


def _readings(annotation: Any, value: Any, default: Any) -> Iterator[Any]:
    """What a wrong value may have meant, likeliest first."""
    yield value
    if get_origin(annotation) is Literal:
        yield from get_close_matches(str(value).lower(), get_args(annotation), n=1, cutoff=0.5)
        yield default
    elif isinstance(value, list):
        yield [str(item) if isinstance(item, int | float) else item for item in value]
    elif value is not None:
        yield [value]
        yield str(value) if isinstance(value, int | float) else value


@cache
def _adapter(model: type[BaseModel], key: str) -> TypeAdapter[Any]:
    field = model.model_fields[key]
    constrained: Any = Annotated[field.annotation, field]
    return TypeAdapter(constrained)


def _fits(model: type[BaseModel], key: str, value: Any) -> bool:
    try:
        _adapter(model, key).validate_python(value, strict=True)
    except ValidationError:
        return False
    return True


def _tables(chunk: Chunk, value: Any, title: str) -> list[dict[str, Any]]:
    tables = [] if value is None else value if isinstance(value, list) else [value]
    return [_table(chunk, table, title) for table in tables]


def _table(chunk: Chunk, table: Any, title: str) -> dict[str, Any]:
    """Padding a row would put its numbers under columns that they may not belong to."""
    match table:
        case {"columns": [*columns], "rows": [*rows]} if columns and all(
            isinstance(row, list) and len(row) == len(columns) for row in rows
        ):
            name = _cell(table.get("table_name")) or title
            return {
                "table_name": name,
                "summary": _cell(table.get("summary")) or name,
                "columns": [_cell(column) for column in columns],
                "rows": [[_cell(cell) for cell in row] for row in rows],
                "row_count": len(rows),
            }
    raise refusal(chunk, Code.TABLE_DATA, "a table needs columns, and rows of the same length")


def _cell(value: Any) -> str:
    return "" if value is None else str(value)
