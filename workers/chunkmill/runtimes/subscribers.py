"""What a subscriber meets in either runtime."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass

from chunkmill.model.errors import RebuildRequired, SettingsError
from chunkmill.model.log import Log
from chunkmill.model.messages import Record


@dataclass(frozen=True, slots=True)
class AnonymousSubscription:
    log: Log
    topic: str
    follow: bool

    def batches(self) -> AsyncGenerator[list[Record], None]:
        return self.log.read(self.topic, follow=self.follow)

    async def commit(self, positions: Mapping[int, int]) -> None:
        """With no group there is nowhere to keep a position."""


def away_too_long(group: str, topic: str) -> RebuildRequired:
    return RebuildRequired(
        f"the group `{group}` was away for longer than {topic} remembers; "
        "empty its index and read the topic again from the start"
    )


def still_running(group: str) -> SettingsError:
    return SettingsError(f"the group `{group}` has running consumers; stop them first")
