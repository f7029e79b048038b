"""Shares a topic's partitions evenly, and moves as few as it can: a move restarts the document in hand."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata


def share_out(partitions: Iterable[int], held: Mapping[str, Sequence[int]]) -> dict[str, list[int]]:
    free = set(partitions)
    each, extra = divmod(len(free), len(held))
    members = sorted(held, key=lambda member: (-len(held[member]), member))
    quota = {member: each + (rank < extra) for rank, member in enumerate(members)}
    shares = {}
    for member in members:
        shares[member] = sorted(free.intersection(held[member]))[: quota[member]]
        free.difference_update(shares[member])
    rest = sorted(free, reverse=True)
    for member, share in shares.items():
        share += [rest.pop() for _ in range(quota[member] - len(share))]
    return shares


class SteadyAssignor:
    """One for each consumer. aiokafka's sticky assignor keeps one state for the whole process."""

    name = "chunkmill-steady"

    def __init__(self) -> None:
        self._held: list[int] = []

    def metadata(self, topics: Iterable[str]) -> ConsumerProtocolMemberMetadata:
        return ConsumerProtocolMemberMetadata(0, list(topics), orjson.dumps(self._held))

    def assign(self, cluster: Any, members: Mapping[str, Any]) -> dict[str, ConsumerProtocolMemberAssignment]:
        (topic,) = next(iter(members.values())).subscription
        held = {member: orjson.loads(metadata.user_data) for member, metadata in members.items()}
        shares = share_out(cluster.partitions_for_topic(topic) or (), held)
        return {
            member: ConsumerProtocolMemberAssignment(0, [(topic, share)], b"")
            for member, share in shares.items()
        }

    def on_assignment(self, assignment: ConsumerProtocolMemberAssignment) -> None:
        self._held = [place.partition for place in assignment.partitions()]
