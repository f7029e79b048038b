"""The record of a chunk on chunks.validated."""

from typing import Literal

from pydantic import BaseModel, Field


class Subheading(BaseModel):
    """A deeper heading that stays inside the chunk."""

    level: int
    title: str


class TablePlace(BaseModel):
    """Where a table lies in `content`."""

    form: Literal["pipe", "html"]
    start: int
    end: int
    whole: bool = Field(description="False for some rows of a table that was split.")


class SectionMetadata(BaseModel):
    hierarchy: list[str] = Field(description="The headings down to its own, without the book's title.")
    parent_heading: str | None
    parent_chunk_uid: str | None = Field(description="The parent's `uid`, or its `original_chunk_uid`.")
    start_line: int = Field(ge=1)
    end_line: int = Field(ge=1)
    char_count: int = Field(ge=1)
    chunk_type: str = Field(description="default, split, or the type of a handler.")
    chunk_level: int = Field(ge=0, description="Its heading's level; 0 for the text before any heading.")
    subheadings: list[Subheading]
    tables: list[TablePlace]
    references: list[str] = Field(description="The uids of the chunks of this book that it points to.")
    links: list[str]
    years: list[int]
    special_handler: str | None = Field(None, description="Present if a handler started its section.")
    original_chunk_uid: str | None = Field(None, description="This and the next three are on parts alone.")
    sibling_chunks: list[str] = Field([], max_length=50, description="The nearest other parts.")
    chunk_part: int | None = Field(None, ge=1)
    total_parts: int | None = Field(None, ge=2)


class SectionRecord(BaseModel):
    uid: str = Field(min_length=1, description="Unique in its book.")
    book: str = Field(description="The file's stem.")
    title: str
    content: str = Field(min_length=1)
    metadata: SectionMetadata
