"""A window as JSON. Its keys are camelCase."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from chunkmill.model.events import OutlineEntry

# JSON libraries refuse deep nesting, and no format that we read has as many real levels.
DEEPEST_OUTLINE = 30


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class BlockRange(_Record):
    start: str
    end: str


class WindowMetadata(_Record):
    filename: str
    chunk_index: int = Field(ge=0)
    total_chunks: int = Field(ge=1)
    block_range: BlockRange


class WindowBlock(_Record):
    id: str = Field(description="A UUID of the block's words, which survives edits elsewhere.")
    seq_id: str = Field(description="Its place in the document: b001, b002 and so on.")
    type: Literal["heading", "paragraph", "listItem", "table", "code"]
    level: int | None = Field(None, description="A heading's level, or a list item's depth.")
    number: str | None = Field(None, description="Such as `7.1`, `(a)` or `Schedule 2`.")
    text: str = Field(min_length=1, description="The document's text from `startPos` up to `endPos`.")
    start_pos: int
    end_pos: int


class OutlineItem(_Record):
    id: str
    seq_id: str
    level: int
    number: str | None
    title: str
    children: list["OutlineItem"]


class WindowRecord(_Record):
    metadata: WindowMetadata
    outline: list[OutlineItem] | None = Field(
        None, description="Not on topics, where it travels in `document.outline`. `subscribe` adds it."
    )
    blocks: list[WindowBlock] = Field(min_length=1)
    id_mapping: dict[str, str] = Field(description="The `seqId` of each block's `id`.")
    content: str


def window_metadata(document_id: str, index: int, total: int, blocks: list[dict[str, Any]]) -> dict[str, Any]:
    start, end = (blocks[0]["seqId"], blocks[-1]["seqId"]) if blocks else (None, None)
    return {
        "filename": document_id.rpartition("/")[2],
        "chunkIndex": index,
        "totalChunks": total,
        "blockRange": {"start": start, "end": end},
    }


def id_mapping(blocks: list[dict[str, Any]]) -> dict[str, str]:
    return {block["id"]: block["seqId"] for block in blocks}


def nested(entries: Iterable[OutlineEntry]) -> list[dict[str, Any]]:
    outline: list[dict[str, Any]] = []
    opened: list[dict[str, Any]] = []
    for entry in entries:
        while opened and (opened[-1]["level"] >= entry.level or len(opened) >= DEEPEST_OUTLINE):
            opened.pop()
        item = {
            "id": entry.id,
            "seqId": entry.seq_id,
            "level": entry.level,
            "number": entry.number,
            "title": entry.title,
            "children": [],
        }
        (opened[-1]["children"] if opened else outline).append(item)
        opened.append(item)
    return outline
