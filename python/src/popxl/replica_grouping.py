"""Groups of replicas. There is one replica, and so one way to group it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReplicaGrouping:
    stride = 1
    group_size = 1
    num_groups = 1
    is_const = True

    @property
    def assignment(self) -> list[int]:
        return [0]

    def transpose(self) -> "ReplicaGrouping":
        return self
