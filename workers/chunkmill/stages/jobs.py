"""What the stages do inside the sandbox."""

from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path

from chunkmill.model.events import RunEvent
from chunkmill.model.limits import Limits
from chunkmill.model.messages import Envelope
from chunkmill.model.runs import Run
from chunkmill.model.topics import ENRICHED, RAW, VALIDATED
from chunkmill.profiles import Profile
from chunkmill.stages.contract import Delivery, Outcome
from chunkmill.stages.cutting import Order, cut_document
from chunkmill.stages.direct import run_stages
from chunkmill.stages.enriching import enrich_run
from chunkmill.stages.output import hold_run
from chunkmill.stages.validating import validate_run

Transformation = Callable[[Run, Profile], Iterator[RunEvent]]

REFINEMENTS: dict[str, tuple[Transformation, str]] = {
    "enrich": (enrich_run, ENRICHED),
    "validate": (validate_run, VALIDATED),
}


def refine_delivery(stage: str, delivery: Delivery, profile: Profile, limits: Limits) -> Outcome:
    transformation, onward = REFINEMENTS[stage]
    events = transformation(Run.decode(delivery.frame, delivery.body), profile)
    return hold_run(events, onward, Envelope(stage, delivery.document_id, delivery.first.headers), limits)


def cut_source(source: bytes | Path, order: Order, headers: dict[str, str]) -> Outcome:
    with source.open("rb") if isinstance(source, Path) else BytesIO(source) as file:
        envelope = Envelope("chunk", order.document_id, headers)
        return hold_run(cut_document(file, order), RAW, envelope, order.limits)


def warm_up(profile: Profile) -> Outcome:
    """Loads the modules and the vocabulary that the first real document would have to wait for."""
    list(run_stages(BytesIO(b"# Warm\n\nUp."), Order("warm-up.md", profile, None, {}, Limits())))
    return Outcome("passed")
