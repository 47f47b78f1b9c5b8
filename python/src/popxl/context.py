"""The `with` blocks that say where a new op goes, and what it is labelled with."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from popxl.graph import Graph
    from popxl.ir import Ir

__all__ = ["gcg", "get_current_graph", "get_ir", "get_main_graph", "gir", "gmg"]
__all__ += ["in_sequence", "io_tiles", "ipu", "name_scope"]


@dataclass
class _Chain:
    """The ops of one graph in an `in_sequence` block, by name."""

    after: list[str]
    """What the block's next op must follow."""
    last: list[str] = field(default_factory=list)
    """What must be over for the block to be over."""


@dataclass
class _Block:
    """One `in_sequence` block. It also orders the graphs that are made inside it, each on its own."""

    is_ordered: bool
    outer: _Block | None
    chains: dict[Graph, _Chain] = field(default_factory=dict)

    def chain(self, graph: Graph) -> _Chain:
        if graph not in self.chains:
            self.chains[graph] = _Chain(self.outer.chain(graph).after if self.outer else [])
        return self.chains[graph]


class _Context(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Graph] = []
        self.scopes: tuple[str, ...] = ()
        self.ipu = 0
        self.tile_set = "compute"
        self.block: _Block | None = None
        self.is_within_op = False
        """Whether new tensors are the working values of one PopXL op, which takes the engine several."""
        self.is_sharing = False
        """Whether new ops only serve a view that shares elements with its bases."""

    @property
    def scope(self) -> str:
        return "/".join(self.scopes)

    def preceding_ops(self, graph: Graph) -> list[str]:
        return self.block.chain(graph).after if self.block else []

    def add_to_sequence(self, graph: Graph, ops: list[str]) -> None:
        """Adds one op, or the last ops of an inner block."""
        if self.block is None or not ops:
            return
        chain = self.block.chain(graph)
        if self.block.is_ordered:
            chain.after = chain.last = ops
        else:
            chain.last.extend(ops)

    @contextmanager
    def changed(self, **changes: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)


current = _Context()


def get_current_graph() -> Graph:
    if not current.graphs:
        raise RuntimeError("no graph is current; build inside `with ir.main_graph:`, or in a function for create_graph")
    return current.graphs[-1]


def get_main_graph() -> Graph:
    return get_current_graph().main_graph


def get_ir() -> Ir:
    return get_current_graph().ir


gcg = get_current_graph
gmg = get_main_graph
gir = get_ir


@contextmanager
def ipu(ipu: int | None) -> Iterator[int | None]:
    """Puts new ops on an IPU."""
    if ipu is not None and ipu < 0:
        raise ValueError(f"an IPU's number must be at least 0, found {ipu}")
    with current.changed(ipu=ipu or 0):
        yield ipu


@contextmanager
def io_tiles() -> Iterator[None]:
    """Puts new ops on the I/O tiles."""
    with current.changed(tile_set="io"):
        yield


@contextmanager
def name_scope(name: str) -> Iterator[list[str]]:
    """Prefixes the ids of new tensors and ops. Scopes nest."""
    with current.changed(scopes=(*current.scopes, str(name))):
        yield list(current.scopes)


@contextmanager
def in_sequence(mode: bool | Literal["pass"] = True) -> Iterator[bool | str]:
    """Orders each new op after the one before.

    Within such a block, one of mode False is an unordered group between its neighbours, and one of mode "pass"
    is not ordered at all.
    """
    if mode not in (True, False, "pass"):
        raise TypeError(f'`{mode}` cannot be passed to in_sequence, which takes True, False or "pass"')
    block = None if mode == "pass" else _Block(bool(mode), current.block)
    with current.changed(block=block):
        yield mode
    for graph, chain in block.chains.items() if block else ():
        current.add_to_sequence(graph, chain.last)
