"""The enrich stage: what a chunk is about, its type and priority, and the sections that it refers to."""

from collections.abc import Iterable, Iterator
from typing import Any

from chunkmill.enrichment import Cast, SectionIndex
from chunkmill.model.events import Chunk
from chunkmill.strategies.tiered.markers import Markers, Rules
from chunkmill.strategies.tiered.record import NO_CONTEXT, has_note

RELATED_SECTIONS = 10
TYPE_SCORES = {"financial_table": 30, "mistake_confession": 25, "principle_statement": 20, "narrative": 0}
SUMMARY_OPENINGS = {
    "financial_table": "Figures from",
    "mistake_confession": "A mistake admitted in",
    "principle_statement": "A principle from",
    "narrative": "From",
}


class Describer:
    """Knows one letter's names and section titles, from a pass over its chunks."""

    def __init__(self, chunks: Iterable[Chunk], rules: Rules) -> None:
        self._rules = rules
        self._sections: SectionIndex[str] = SectionIndex()
        self._titles_naming: dict[str, list[str]] = {}
        self._cast: Cast = rules.enricher.cast(self._parents(chunks))

    def _parents(self, chunks: Iterable[Chunk]) -> Iterator[str]:
        end = 0
        seen = set()
        for chunk in chunks:
            if len(chunk.heading_path) > 1 and (title := chunk.heading_path[-1]) not in seen:
                seen.add(title)
                self._sections.add(title, title, chunk.index)
                for company in self._rules.enricher.describe(title).companies:
                    titles = self._titles_naming.setdefault(company, [])
                    titles += [title] if len(titles) <= RELATED_SECTIONS else []
            if chunk.span.end > end:
                end = chunk.span.end
                yield chunk.content

    def describe(self, chunk: Chunk) -> None:
        """Fill in the metadata that follows from the content."""
        enricher, content, metadata = self._rules.enricher, chunk.content, chunk.chunk["metadata"]
        year, title = metadata["letter_year"], metadata["section_title"]
        traits = enricher.describe(content, self._cast)
        principles = enricher.principles(content)
        related = [
            *self._sections.references(content, chunk.index),
            *(title for company in traits.companies for title in self._titles_naming.get(company, ())),
        ]
        related = [other for other in dict.fromkeys(related) if other != title]
        if has_note(metadata, NO_CONTEXT):
            related.insert(0, title)
        metadata.update(
            has_financial_data=traits.has_financial_data,
            entities={"companies": traits.companies, "people": traits.people, "metrics": traits.metrics},
            themes=traits.themes,
            buffett_concepts=traits.concepts,
            principles=[{"statement": one.statement, "category": one.category} for one in principles],
            temporal_references={
                "primary_year": year,
                "comparison_years": traits.years,
                "future_outlook": traits.future_outlook,
            },
            cross_references={
                "related_sections_same_letter": related[:RELATED_SECTIONS],
                "related_years": [other for other in traits.years if other != year],
            },
            abstraction_level=traits.abstraction_level,
        )
        metadata["content_type"] = kind = self._content_type(content, metadata)
        metadata["contextual_summary"] = enricher.summary(
            content, traits, section=title, year=year, opening=SUMMARY_OPENINGS[kind]
        )
        metadata["retrieval_priority"] = priority_of(metadata, self._rules.markers)

    def _content_type(self, content: str, metadata: dict[str, Any]) -> str:
        if metadata["table_data"]:
            return "financial_table"
        if self._rules.enricher.confessions(content):
            return "mistake_confession"
        stands_alone = metadata["standalone_exception"] or metadata["chunk_tier"] == 2
        return "principle_statement" if stands_alone and metadata["principles"] else "narrative"


def priority_of(metadata: dict[str, Any], markers: Markers) -> str:
    if has_note(metadata, NO_CONTEXT):
        return "medium"
    philosophy = markers.philosophy_titles.within(metadata["section_title"])
    if metadata["standalone_exception"] or philosophy or metadata["content_type"] == "mistake_confession":
        return "high"
    score = (
        TYPE_SCORES[metadata["content_type"]]
        + 10 * len(metadata["principles"])
        + 15 * metadata["has_financial_data"]
        + 10 * (len(metadata["entities"]["companies"]) > 2)
        + 5 * len(metadata["buffett_concepts"])
    )
    return "high" if score >= 40 else "medium" if score >= 20 else "low"
