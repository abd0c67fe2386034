"""Which worker does which job. A job is named by a partition: a shard by its own, others by partition 0."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment, ConsumerProtocolMemberMetadata

Token = tuple[str, int]


def share_out(
    families: Iterable[list[Token]], topics: Mapping[str, set[str]], owned: Mapping[str, set[Token]]
) -> dict[str, list[Token]]:
    """Spread each family evenly over the members that subscribe to it, moving as little as possible."""
    shares: dict[str, list[Token]] = {member: [] for member in sorted(topics)}
    for family in families:
        load: Counter[str] = Counter()
        able = {token: [member for member in shares if token[0] in topics[member]] for token in family}
        homeless = []
        for token in family:
            fair = len(family) // len(able[token])
            if owner := next((one for one in able[token] if token in owned[one] and load[one] < fair), None):
                shares[owner].append(token)
                load[owner] += 1
            else:
                homeless.append(token)
        for token in homeless:
            *_, owner = min(
                (load[one], token not in owned[one], len(shares[one]), one) for one in able[token]
            )
            shares[owner].append(token)
            load[owner] += 1
    return shares


class Assignor:
    """aiokafka's interface to `share_out`."""

    name = "headrace"

    def __init__(self) -> None:
        self._owned: list[Token] = []

    def metadata(self, topics: Iterable[str]) -> Any:
        return ConsumerProtocolMemberMetadata(0, list(topics), msgspec.json.encode(self._owned))

    def on_assignment(self, assignment: Any) -> None:
        self._owned = [tuple(partition) for partition in assignment.partitions()]

    def assign(self, cluster: Any, members: Mapping[str, Any]) -> dict[str, Any]:
        topics = {member: set(metadata.subscription) for member, metadata in members.items()}
        owned = {
            member: msgspec.json.decode(data.user_data, type=set[Token]) for member, data in members.items()
        }
        families, singles = [], []
        for topic in sorted(set().union(*topics.values())):
            if topic.endswith(".shards"):
                families.append(
                    [(topic, number) for number in sorted(cluster.partitions_for_topic(topic) or ())]
                )
            else:
                singles.append((topic, 0))
        return {
            member: ConsumerProtocolMemberAssignment(0, [(topic, [number]) for topic, number in share], b"")
            for member, share in share_out([*families, singles], topics, owned).items()
        }
