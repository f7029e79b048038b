"""The enrich and validate stages: a run in, the same run improved out."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import DocumentFailed, DocumentRemoved, DocumentStarted
from chunkmill.model.limits import Limits
from chunkmill.model.messages import Envelope
from chunkmill.profiles import Router
from chunkmill.stages.contract import Delivery, Handler, Outcome
from chunkmill.stages.failures import failure
from chunkmill.stages.framing import opening_event
from chunkmill.stages.jobs import REFINEMENTS, refine_delivery
from chunkmill.stages.sandbox import Sandbox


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
            event = opening_event(first)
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
            return await self.sandbox.run(
                partial(refine_delivery, self.name, delivery, profile, self.limits), lane
            )
        except DocumentError as error:
            return failure(self.name, first, error, onward=onward, attributes=event.attributes)
