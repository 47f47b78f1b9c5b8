"""The one name of PopART that PopXL's programs use: the class of its errors."""

from popxl.errors import EngineError as popart_exception

__all__ = ["popart_exception"]
