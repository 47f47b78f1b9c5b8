"""The package's exceptions."""

import json
import re

__all__ = ["EngineError", "UndefinedValue"]


class UndefinedValue(Exception):
    """A tensor's IPU or tile set was asked for before any op gave it one."""


class EngineError(Exception):
    """A refusal by the engine, also known as `popart.popart_exception`.

    Where PopXL raises a ValueError or a TypeError for the same fault, it is one of those too.
    """

    code: str
    """The kind of fault, as in the JavaScript API. It is stable between releases."""
    place: dict[str, str | int]
    """The `op`, `tensor` and `source` line at fault, as far as they are known."""


class EngineValueError(EngineError, ValueError):
    pass


class EngineTypeError(EngineError, TypeError):
    pass


_VALUE_CODES = {
    "invalid_attribute",
    "invalid_graph",
    "invalid_input",
    "invalid_mapping",
    "invalid_option",
    "not_in_graph",
    "placement_mismatch",
    "shape_mismatch",
    "unknown_tensor",
}
_AMBIGUITY = "Inplacing ambiguity detected. "
_JAVASCRIPT_NAMES = re.compile(r"\b(availableMemoryProportion|roundingSeed|stochasticRounding|allowOutOfMemory)\b")


def _from_engine(text: str) -> EngineError:
    fields = json.loads(text)
    code, message = fields["code"], fields["message"]
    message = _JAVASCRIPT_NAMES.sub(lambda name: re.sub("([A-Z])", r"_\1", name[0]).lower(), message)
    if _AMBIGUITY in message:
        # Programs know this fault by its first words.
        message = _AMBIGUITY + message.replace(_AMBIGUITY, "").replace('inSequence or "after"', "popxl.in_sequence()")
    if code == "out_of_memory":
        message += " To run it all the same, give the session allow_out_of_memory=True."
    kind = EngineValueError if code in _VALUE_CODES else EngineTypeError if code == "type_mismatch" else EngineError
    error = kind(message)
    error.code, error.place = code, fields["place"]
    return error
