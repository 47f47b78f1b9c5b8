"""Writes the table of docs/python.md from the installed package. A docstring's "Differs:" gives a difference."""

import inspect
from pathlib import Path
from types import ModuleType

import popxl
from popxl._unsupported import LACKING

MANUAL = Path(__file__).parent.parent / "docs" / "python.md"
MARK = "<!-- Written by python/support_table.py from here on. -->\n"


def _names(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _members(module: ModuleType) -> dict[str, object]:
    """Those that work, without submodules."""
    named = {name: getattr(module, name) for name in module.__all__ if not name.startswith("_")}
    return {
        name: member
        for name, member in named.items()
        if not inspect.ismodule(member) and f"{module.__name__}.{name}" not in LACKING and name != "RemoteBuffer"
    }


def tables() -> str:
    modules = [popxl, popxl.ops, popxl.ops.var_updates, popxl.ops.utils, popxl.transforms]
    lines = ["", "| Function | Difference |", "| --- | --- |"]
    for module in modules:
        for name, member in _members(module).items():
            _, marked, difference = (inspect.getdoc(member) or "").partition("Differs: ")
            if marked:
                lines.append(f"| `{module.__name__.removeprefix('popxl.')}.{name}` | {' '.join(difference.split())} |")
    lines += ["", "## What is supported", "", "| Module | Names |", "| --- | --- |"]
    lines += [f"| `{module.__name__}` | {_names(list(_members(module)))} |" for module in modules]
    lines += ["", "These raise `NotImplementedError`, as do float8 and complex tensors and more than one replica:"]
    lines += ["", "| They need | Functions |", "| --- | --- |"]
    for feature in sorted(set(LACKING.values())):
        needing = sorted(name.removeprefix("popxl.") for name, needed in LACKING.items() if needed == feature)
        lines.append(f"| {feature} | {_names(needing)} |")
    return "\n".join([*lines, ""])


def manual() -> str:
    return MANUAL.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables()


if __name__ == "__main__":
    MANUAL.write_text(manual(), encoding="utf-8")
