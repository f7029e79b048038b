"""What a chunk is about. The rules know English; everything about a domain comes from the profile."""

from chunkmill.enrichment.confessions import Confession
from chunkmill.enrichment.enricher import Enricher
from chunkmill.enrichment.links import find_links
from chunkmill.enrichment.names.cast import Cast
from chunkmill.enrichment.options import EnrichmentOptions
from chunkmill.enrichment.parties import OPENING_CHARS, find_parties
from chunkmill.enrichment.principles import Principle
from chunkmill.enrichment.references import SectionIndex
from chunkmill.enrichment.traits import Traits
from chunkmill.enrichment.years import find_years

__all__ = [
    "OPENING_CHARS",
    "Cast",
    "Confession",
    "Enricher",
    "EnrichmentOptions",
    "Principle",
    "SectionIndex",
    "Traits",
    "find_links",
    "find_parties",
    "find_years",
]
