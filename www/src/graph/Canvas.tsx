import {
  Background,
  type Connection,
  type FinalConnectionState,
  type NodeChangeset,
  Panel,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { type KeyboardEvent, useMemo, useState } from "react";
import { place } from "../document/edits";
import { nodeId, producerOf } from "../document/queries";
import type { Point } from "../document/types";
import { remove, wire } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { useResults } from "../state/results";
import { select, useSubject } from "../state/view";
import { IconButton } from "../ui/buttons";
import { layOut } from "./layout";
import { describeGraph, type GraphNode, positionKey, tensorAt, type Wire } from "./model";
import { EDGE_TYPES, NODE_TYPES } from "./nodes";
import { LEAST_ZOOM, useFraming } from "./useFraming";

function useDrawing() {
  const graph = useGraph();
  const schemas = useResults((results) => results.schemas);
  const validation = useResults((results) => results.validation);
  const problems = useResults((results) => results.problems);
  return useMemo(() => {
    const { nodes, wires } = describeGraph(graph, schemas, validation, problems);
    return layOut(nodes, wires, graph.ui.positions);
  }, [graph, schemas, validation, problems]);
}

/** `onAdd` opens the list of ops, for a tensor if a wire from it was dropped on nothing. */
export function Canvas({ onAdd }: { onAdd: (operand?: string) => void }) {
  const graph = useGraph();
  const subject = useSubject();
  const drawing = useDrawing();
  const flow = useReactFlow();
  const [dragged, setDragged] = useState<Record<string, Point>>({});
  const [chosenWire, setChosenWire] = useState<string>();

  const byId = (id: string | undefined) => drawing.nodes.find((node) => node.id === id);
  const maker = subject?.kind === "tensor" ? producerOf(graph, subject.name) : undefined;
  const selectedKey = subject && nodeId(maker ? { kind: "op", name: maker.name } : subject);
  const selected = drawing.nodes.find((node) => positionKey(node) === selectedKey);
  const { frame, showAll, steer, release } = useFraming(drawing.nodes, selected);

  const nodes = useMemo(
    () =>
      drawing.nodes.map((node) => ({
        ...node,
        position: dragged[node.id] ?? node.position,
        measured: { width: node.width, height: node.height },
      })),
    [drawing, dragged],
  );
  const wires = useMemo(
    () =>
      drawing.wires.map((edge) => ({
        ...edge,
        selected: edge.id === chosenWire,
        className: edge.data?.[subject?.kind ?? "op"] === subject?.name ? "lit" : undefined,
      })),
    [drawing, subject, chosenWire],
  );

  function onNodesChange(changes: NodeChangeset<GraphNode>) {
    for (const { id, position, dragging } of changes.getByType("position")) {
      if (position && dragging) setDragged({ [id]: position });
    }
  }

  function onConnect({ source, sourceHandle, target, targetHandle }: Connection) {
    const op = byId(target);
    const operand = op?.type === "op" && op.data.ports[Number(targetHandle)];
    if (operand) wire(op.data.entry.name, operand.name, tensorAt(byId(source), sourceHandle));
  }

  function onConnectEnd(
    event: MouseEvent | TouchEvent,
    { fromHandle, toHandle }: FinalConnectionState,
  ) {
    const onNothing = (event.target as Element).classList?.contains("react-flow__pane");
    if (toHandle || !onNothing || fromHandle?.type !== "source") return;
    onAdd(tensorAt(byId(fromHandle.nodeId), fromHandle.id));
  }

  function zoom(direction: "zoomIn" | "zoomOut") {
    steer();
    void flow[direction]();
  }

  function removeSelected() {
    const cut = drawing.wires.find(({ id }) => id === chosenWire)?.data;
    if (cut) wire(cut.op, cut.operand, undefined);
    else if (subject) remove(subject);
    setChosenWire(undefined);
    frame.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const keys: Record<string, () => void> = {
      a: () => onAdd(),
      Delete: removeSelected,
      Backspace: removeSelected,
      "+": () => zoom("zoomIn"),
      "=": () => zoom("zoomIn"),
      "-": () => zoom("zoomOut"),
      0: showAll,
    };
    const action = keys[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it hears the keys of the nodes inside it
    <div className="graph-canvas" ref={frame} tabIndex={-1} onKeyDown={onKeyDown}>
      <ReactFlow<GraphNode, Wire>
        nodes={nodes}
        edges={wires}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        minZoom={LEAST_ZOOM}
        nodesFocusable={false}
        edgesFocusable={false}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        nodeDragThreshold={4}
        onlyRenderVisibleElements={nodes.length > 100}
        attributionPosition="bottom-right"
        onNodesChange={onNodesChange}
        onNodeDragStart={steer}
        onNodeDragStop={(_, node) => {
          const positions = [...drawing.nodes, node].map((one) => [positionKey(one), one.position]);
          edit((before) => place(before, Object.fromEntries(positions)));
          setDragged({});
        }}
        onMove={(event) => event && steer()}
        onConnect={onConnect}
        onConnectEnd={onConnectEnd}
        onNodeClick={() => setChosenWire(undefined)}
        onEdgeClick={(_, { id, data }) => {
          setChosenWire(id);
          select(data && { kind: "tensor", name: data.tensor });
        }}
        onPaneClick={() => setChosenWire(undefined)}
      >
        <Background gap={16} size={1} />
        <Panel position="bottom-left" className="floating-tools">
          <IconButton icon="minus" label="Zoom out of the graph" onPress={() => zoom("zoomOut")} />
          <IconButton icon="plus" label="Zoom in on the graph" onPress={() => zoom("zoomIn")} />
          <IconButton icon="fit" label="Fit the graph" onPress={showAll} />
          {Object.keys(graph.ui.positions ?? {}).length > 0 && (
            <IconButton
              icon="tidy"
              label="Lay out the graph afresh"
              onPress={() => {
                release();
                edit((before) => place(before, undefined));
              }}
            />
          )}
        </Panel>
      </ReactFlow>
    </div>
  );
}
