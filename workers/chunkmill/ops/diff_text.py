"""A comparison of two profiles, as people read it."""

from collections.abc import Iterator
from typing import Any

LISTED_DOCUMENTS = 10
SIZE_NAMES = {"min": "smallest", "median": "median", "p95": "95th percentile", "max": "largest"}


def diff_lines(diff: dict[str, Any]) -> Iterator[str]:
    before, after = diff["before"], diff["after"]
    names = [" and ".join(side["profiles"]) for side in (before, after)]
    documents = f"{diff['documents']:,} document{'' if diff['documents'] == 1 else 's'}"
    skipped = f", {diff['skipped']:,} other files skipped" if diff["skipped"] else ""
    yield f"{names[0]} -> {names[1]}: {documents}, {len(diff['changed_documents']):,} changed{skipped}"
    yield f"chunks kept      {diff['kept']:,} ({diff['rewritten']:,} with new metadata or position)"
    yield f"chunks added     {diff['added']:,}"
    yield f"chunks removed   {diff['removed']:,}"
    yield f"tokens to embed  {diff['tokens_to_embed']:,}"
    yield ""
    yield from _table([("", "before", "after"), *_figures(before, after)])
    yield from _documents(diff["changed_documents"])
    yield from _boundaries(diff["boundaries"])


def _figures(before: dict[str, Any], after: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    rows = [(name, before[name], after[name]) for name in ("chunks", "tokens")]
    rows += [
        (f"  {label}", before["sizes"][name], after["sizes"][name]) for name, label in SIZE_NAMES.items()
    ]
    old, new = before["warnings"], after["warnings"]
    rows.append(("warnings", sum(old.values()), sum(new.values())))
    rows += [(f"  {code}", old.get(code, 0), new.get(code, 0)) for code in sorted({*old, *new})]
    rows.append(("failed documents", len(before["failures"]), len(after["failures"])))
    return ((label, f"{one:,}", f"{other:,}") for label, one, other in rows)


def _documents(changed: list[dict[str, Any]]) -> Iterator[str]:
    if not changed:
        return
    dearest = sorted(changed, key=lambda document: -document["tokens_to_embed"])[:LISTED_DOCUMENTS]
    counts = ("kept", "added", "removed", "tokens_to_embed")
    rows = [(document["document_id"], *(f"{document[name]:,}" for name in counts)) for document in dearest]
    yield ""
    yield from _table([("document", "kept", "added", "removed", "to embed"), *rows])
    if len(changed) > len(dearest):
        yield f"and {len(changed) - len(dearest):,} more; --json lists them all"


def _boundaries(boundaries: list[dict[str, Any]]) -> Iterator[str]:
    for boundary in boundaries:
        yield ""
        yield f"boundary {boundary['change']} at {boundary['document_id']}:{boundary['line']}"
        yield f"  ends    …{boundary['ends']}"
        yield f"  starts  {boundary['starts']}…"


def _table(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
