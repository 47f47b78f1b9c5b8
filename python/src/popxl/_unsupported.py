"""The parts of PopXL that the simulator lacks, each of which refuses by name."""

from collections.abc import Callable
from typing import NoReturn

REPLICAS = "replicas"
COLLECTIVES = "collectives"
REMOTE_MEMORY = "remote buffers"
FLOAT8 = "float8"

LACKING: dict[str, str] = {}
"""What each stand-in would need, by its full name."""


def refuse(name: str, feature: str) -> NoReturn:
    raise NotImplementedError(f"{name} needs {feature}, which Tilescope does not simulate")


def stand_in(name: str, feature: str) -> Callable[..., NoReturn]:
    def function(*_args: object, **_kwargs: object) -> NoReturn:
        refuse(name, feature)

    function.__name__ = name.rpartition(".")[2]
    LACKING[name] = feature
    return function
