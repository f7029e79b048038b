"""The chunk, enrich and validate stages in a row, with no topics between them."""

from collections.abc import Iterator
from typing import BinaryIO

from chunkmill.model.errors import DocumentError
from chunkmill.model.events import RunEvent
from chunkmill.model.runs import Run
from chunkmill.stages.cutting import Order, cut_document
from chunkmill.stages.enriching import enrich_run
from chunkmill.stages.validating import validate_run


def run_stages(
    source: BinaryIO, order: Order, *, enrich: bool = True, spool: bool = True
) -> Iterator[RunEvent]:
    """The events that chunks.validated would carry, or without `enrich` those of chunks.raw.

    A caller that will hold every chunk anyway saves time by turning `spool` off.
    """
    try:
        events = cut_document(source, order)
        if enrich:
            events = enrich_run(Run.collect(events, spool=spool), order.profile)
            events = validate_run(Run.collect(events, spool=spool), order.profile)
        yield from events
    except DocumentError as error:
        raise error.about(order.document_id) from None
