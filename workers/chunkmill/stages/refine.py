"""The enrich and validate stages: a run in, the same run improved out."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from chunkmill.model import topics
from chunkmill.model.codec import decode
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import DocumentFailed, DocumentRemoved, DocumentStarted, RunEvent
from chunkmill.model.limits import Limits
from chunkmill.model.messages import Envelope
from chunkmill.model.runs import Run
from chunkmill.profiles import Profile, Router
from chunkmill.stages.contract import Delivery, Handler, Outcome
from chunkmill.stages.enriching import enrich_run
from chunkmill.stages.failures import failure
from chunkmill.stages.output import hold_run
from chunkmill.stages.sandbox import Sandbox
from chunkmill.stages.validating import validate_run

Transformation = Callable[[Run, Profile], Iterator[RunEvent]]

REFINEMENTS: dict[str, tuple[Transformation, str]] = {
    "enrich": (enrich_run, topics.ENRICHED),
    "validate": (validate_run, topics.VALIDATED),
}


@dataclass(slots=True)
class Refine:
    name: str
    router: Router
    sandbox: Sandbox
    limits: Limits

    async def claim(self, partition: int, flush: Callable[[], Awaitable[None]]) -> Handler:
        return self._handle

    async def _handle(self, delivery: Delivery) -> Outcome:
        first, (_, onward) = delivery.first, REFINEMENTS[self.name]
        try:
            event = decode(first.value or b"")
            if event and getattr(event, "document_id", None) != first.key:
                raise DocumentError(ErrorCode.MALFORMED_EVENT, "an event's key is not its document id")
        except DocumentError as error:
            is_run = delivery.event_type == "document.started"
            return failure(self.name, first, error, onward=onward if is_run else None)
        if event is None or isinstance(event, DocumentRemoved | DocumentFailed):
            outcome = Outcome("passed")
            envelope = Envelope(self.name, first.key, first.headers)
            outcome.add(envelope.raw(onward, first.key, delivery.event_type, first.value))
            return outcome
        if not isinstance(event, DocumentStarted) or delivery.event_type != event.type:
            stray = DocumentError(ErrorCode.INCOMPLETE_RUN, f"a `{event.type}` event stands outside any run")
            return failure(self.name, first, stray, onward=None)
        lane = (self.name, first.partition)
        profile = self.router.named(event.profile, event.strategy)
        try:
            return await self.sandbox.run(partial(_refine, self.name, delivery, profile, self.limits), lane)
        except DocumentError as error:
            return failure(self.name, first, error, onward=onward, attributes=event.attributes)


def _refine(stage: str, delivery: Delivery, profile: Profile, limits: Limits) -> Outcome:
    transformation, onward = REFINEMENTS[stage]
    events = transformation(Run.decode(delivery.frame, delivery.body), profile)
    return hold_run(events, onward, Envelope(stage, delivery.document_id, delivery.first.headers), limits)
