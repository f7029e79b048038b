"""The `chunk` of a structural chunk event."""

from pydantic import BaseModel, Field


class TableMention(BaseModel):
    """A table, or the part of one, at `content[start:end]`."""

    form: str = Field(description="pipe, html or plain.")
    start: int
    end: int
    whole: bool = Field(description="False if the table is divided among chunks.")
    columns: list[str]
    row_count: int = Field(description="The body rows that start in this chunk.")


class StructuralMetadata(BaseModel):
    sections: list[list[str]] = Field(description="The path of each heading in the content.")
    tables: list[TableMention]
    years: list[int]
    links: list[str]
    references: list[list[str]] = Field(description="The paths of the other sections that it points to.")
    companies: list[str] | None = Field(None, description="This and the next four need a taxonomy.")
    people: list[str] | None = None
    metrics: list[str] | None = None
    themes: list[str] | None = None
    concepts: list[str] | None = None


class StructuralRecord(BaseModel):
    chunk_id: str = Field(description="The event's `key`.")
    content: str
    metadata: StructuralMetadata
