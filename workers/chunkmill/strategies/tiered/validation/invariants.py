"""What must hold between the keys of one record, and between the record and its event."""

import re
from typing import Any

from chunkmill.model.events import Chunk
from chunkmill.strategies.tiered.record import CHUNK_ID, NO_DATE, add_note
from chunkmill.strategies.tiered.validation.codes import Code, Report, name_of, refusal
from chunkmill.text.tokens import count_tokens

UNEXPLAINED = "The chunk stage gave no reason for this exception."


def section_of(chunk: Chunk) -> int | None:
    """The section number in the chunk's id, if that is well formed."""
    parts = _id_parts(chunk)
    return int(parts[2]) if parts else None


def _id_parts(chunk: Chunk) -> re.Match[str] | None:
    return CHUNK_ID.fullmatch(name_of(chunk))


def settle_tier(chunk: Chunk, implied: int, report: Report) -> None:
    """`implied` is 1 if it lies past the last parent, else 3 or 2 as it has tables or not."""
    metadata = chunk.chunk["metadata"]
    parts = _id_parts(chunk)
    claims = {metadata["chunk_tier"], int(parts[3])} if parts else {metadata["chunk_tier"]}
    if implied not in claims:
        causes = {
            1: "it claims a parent, and lies in no Tier-1 chunk that came before it",
            2: "it lies inside the Tier-1 chunk before it and has no table, so it can only be Tier 2",
            3: "it lies inside the Tier-1 chunk before it and has a table, so it can only be Tier 3",
        }
        raise refusal(chunk, Code.TIER, causes[implied])
    if metadata["chunk_tier"] != implied:
        report.repaired(chunk, Code.TIER, f"`chunk_tier` was {metadata['chunk_tier']} and is {implied}")
        metadata["chunk_tier"] = implied


def enforce_invariants(chunk: Chunk, facts: dict[str, Any], report: Report) -> None:
    metadata, span = chunk.chunk["metadata"], chunk.span
    if not 0 <= span.start <= span.end - len(chunk.content):
        what = f"{len(chunk.content)} characters cannot lie between offsets {span.start} and {span.end}"
        raise refusal(chunk, Code.INVARIANT, what)
    tokens = count_tokens(chunk.content)
    if chunk.token_count != tokens:
        report.repaired(chunk, Code.INVARIANT, f"its event counted {chunk.token_count} tokens of {tokens}")
        chunk.token_count = tokens
    for key, value in _required(chunk, facts).items():
        if metadata[key] != value:
            report.repaired(chunk, Code.INVARIANT, f"`{key}` was {metadata[key]!r:.60} and is {value!r:.60}")
            metadata[key] = value
    if metadata["letter_date"] is None and not metadata["boundary_note"]:
        add_note(metadata, NO_DATE)
        report.repaired(chunk, Code.INVARIANT, "noted why `letter_date` is null")


def _required(chunk: Chunk, facts: dict[str, Any]) -> dict[str, Any]:
    """The values that the rest of the chunk leaves no choice about."""
    metadata = chunk.chunk["metadata"]
    tabled = metadata["chunk_tier"] == 3
    required = {
        "letter_year": facts["letter_year"],
        "letter_date": facts["letter_date"],
        "source_file": facts["source_file"],
        "section_title": chunk.heading_path[-1] if chunk.heading_path else metadata["section_title"],
        "section_hierarchy": chunk.heading_path or metadata["section_hierarchy"],
        "temporal_references": metadata["temporal_references"] | {"primary_year": facts["letter_year"]},
        "token_count": chunk.token_count,
        "char_count": len(chunk.content),
        "source_span": {"start_char": chunk.span.start, "end_char_exclusive": chunk.span.end},
        "has_table": tabled,
    }
    if tabled:
        required["content_type"] = "financial_table"
    else:
        required["table_data"] = []
        if metadata["content_type"] == "financial_table":
            required["content_type"] = "narrative"
        elif metadata["content_type"] == "mistake_confession":
            required["retrieval_priority"] = "high"
    if metadata["chunk_tier"] > 1:
        required["standalone_exception"] = False
    elif metadata["standalone_exception"]:
        required |= {
            "exception_reason": metadata["exception_reason"] or UNEXPLAINED,
            "retrieval_priority": "high",
        }
    return required
