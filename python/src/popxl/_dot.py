"""A graph file in Graphviz's language."""

import json
from collections.abc import Iterator
from typing import Any


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _cluster(graph: dict[str, Any]) -> Iterator[str]:
    name = graph.get("name", "main")
    yield f"  subgraph {_quoted(f'cluster {name}')} {{"
    yield f"    label={_quoted(name)}"
    for op in graph["ops"]:
        node = _quoted(f"op {op['name']}")
        yield f"    {node} [shape=box, label={_quoted(op['op'])}]"
        for operand in op.get("inputs", {}).values():
            yield from (f"    {_quoted(t)} -> {node}" for t in (operand if isinstance(operand, list) else [operand]))
        yield from (f"    {node} -> {_quoted(t)}" for t in op.get("outputs", []))
    yield "  }"


def to_dot(graph_file: str) -> str:
    main = json.loads(graph_file)
    lines = [line for graph in (main, *main.get("graphs", [])) for line in _cluster(graph)]
    return "\n".join(["digraph {", *lines, "}", ""])
