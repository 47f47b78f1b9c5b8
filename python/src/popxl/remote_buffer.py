"""Off-chip memory, which is not simulated. The class exists for annotations."""

from popxl._unsupported import REMOTE_MEMORY, refuse, stand_in


class RemoteBuffer:
    def __init__(self, *_args: object, **_kwargs: object) -> None:
        refuse("popxl.RemoteBuffer", REMOTE_MEMORY)


remote_buffer = stand_in("popxl.remote_buffer", REMOTE_MEMORY)
