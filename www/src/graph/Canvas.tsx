import {
  Background,
  type Connection,
  type FinalConnectionState,
  type NodeChangeset,
  Panel,
  ReactFlow,
  useReactFlow,
} from "@xyflow/react";
import { type KeyboardEvent, useDeferredValue, useEffect, useMemo, useState } from "react";
import { ToggleButton } from "react-aria-components";
import { place } from "../document/edits";
import { foldableWeights, foldedWeights } from "../document/queries";
import type { Point } from "../document/types";
import { own } from "../lib/collections";
import { wire } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { hoverSubject, select, useSubject } from "../state/view";
import { Hint, IconButton } from "../ui/buttons";
import { useCursor } from "./cursor";
import { keysAt, type Request } from "./keys";
import { type GraphNode, tensorAt, type Wire } from "./model";
import { EDGE_TYPES, NODE_TYPES } from "./nodes";
import { moveNode, toggleFolding, useAttended, useDrawing } from "./useDrawing";
import { LEAST_ZOOM, useFraming } from "./useFraming";

/** Beyond this, only the nodes and wires in view are mounted. */
const MOST_NODES_MOUNTED = 40;

const KEY_HINTS = { a: "add", w: "wire", F2: "rename", Del: "remove" };

const partAt = (target: EventTarget | null) =>
  target instanceof HTMLElement ? target.dataset.part : undefined;

function FoldSwitch() {
  const graph = useGraph();
  const weights = useMemo(() => foldableWeights(graph), [graph]);
  if (weights.size === 0) return null;
  return (
    <Hint text="Draw weights and constants as nodes of their own">
      <ToggleButton
        className="button quiet small-text"
        aria-label="Unfold weights"
        isSelected={foldedWeights(graph).size === 0}
        onChange={() => toggleFolding()}
      >
        Unfold
      </ToggleButton>
    </Hint>
  );
}

/** `onRequest` opens the list of what can be added or wired. */
export function Canvas({ onRequest: open }: { onRequest: (request: Request) => void }) {
  const { positions } = useGraph().ui;
  const drawing = useDrawing();
  const attended = useAttended(drawing);
  const flow = useReactFlow();
  const { frame, showAll, steer, release, reveal } = useFraming(drawing.nodes, attended);
  const [dragged, setDragged] = useState<Record<string, Point>>({});
  const [chosenWire, setChosenWire] = useState<string>();

  const byId = (id: string | undefined) => drawing.nodes.find((node) => node.id === id);
  const stopOf = (id: string | undefined) => drawing.stops.find((stop) => stop.id === id);
  const at = useCursor((cursor) => cursor.at);
  const cursor = stopOf(at) ?? attended ?? drawing.stops[0];
  const [attendedId, cursorId] = [attended?.id, cursor?.id];
  useEffect(() => void (attendedId && useCursor.setState({ at: attendedId })), [attendedId]);
  useEffect(() => {
    if (useCursor.getState().at === at && at !== cursorId) useCursor.setState({ at: cursorId });
  }, [at, cursorId]);

  const measured = useMemo(
    () =>
      drawing.nodes.map((node) => ({
        ...node,
        measured: { width: node.width, height: node.height },
      })),
    [drawing],
  );
  const nodes = useMemo(
    () =>
      measured.map((node) =>
        dragged[node.id] ? { ...node, position: dragged[node.id] as Point } : node,
      ),
    [measured, dragged],
  );
  const subject = useSubject();
  const wires = useMemo(
    () =>
      drawing.wires
        .filter(({ data }) => !data?.faint || (subject && data[subject.kind] === subject.name))
        .map((one) => (one.id === chosenWire ? { ...one, selected: true } : one)),
    [drawing, subject, chosenWire],
  );
  const isLarge = nodes.length > MOST_NODES_MOUNTED;
  // React Flow takes new nodes a render late, and would mount all of a large graph on its way out.
  const inPart = useDeferredValue(isLarge) || isLarge;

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

  /** A wire dropped on nothing asks for an op, and one dropped on an op takes a free port. */
  function onConnectEnd(event: MouseEvent | TouchEvent, ends: FinalConnectionState) {
    const { fromHandle: from, toHandle } = ends;
    const tensor = from?.type === "source" ? tensorAt(byId(from.nodeId), from.id) : undefined;
    if (toHandle || tensor === undefined) return;
    const { clientX = 0, clientY = 0 } =
      ("changedTouches" in event ? event.changedTouches[0] : event) ?? {};
    const under = document.elementFromPoint(clientX, clientY);
    const { node, subject: onto } = stopOf(partAt(under)) ?? {};
    if (under?.classList.contains("react-flow__pane")) {
      open({ to: "add", operand: tensor, opsOnly: true });
    } else if (node?.type === "op" && onto?.kind === "op") {
      const free = (state: string) => node.data.ports.find((port) => port.state === state);
      const port = free("missing") ?? free("optional");
      if (port) wire(onto.name, port.name, tensor);
    }
  }

  function zoom(direction: "zoomIn" | "zoomOut") {
    steer();
    void flow[direction]();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const cut = drawing.wires.find(({ id }) => id === chosenWire)?.data;
    const unwire = cut && (() => wire(cut.op, cut.operand, undefined));
    const stop = stopOf(partAt(event.target)) ?? cursor;
    const keys: Record<string, () => void> = {
      ...(stop && keysAt(stop, { drawing, open, reveal, steer }, event.shiftKey)),
      ...(unwire && { Delete: unwire, Backspace: unwire }),
      "+": () => zoom("zoomIn"),
      "=": () => zoom("zoomIn"),
      "-": () => zoom("zoomOut"),
      0: showAll,
    };
    const action = own(keys, event.key);
    if (!action) return;
    event.preventDefault();
    setChosenWire(undefined);
    action();
  }

  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for a form's controls
    <div
      className="graph-canvas"
      ref={frame}
      role="group"
      aria-label="Nodes"
      // The part under the cursor may not be mounted, and then the frame stands in for it.
      tabIndex={inPart ? 0 : -1}
      onKeyDown={onKeyDown}
      onFocus={({ target }) => {
        const stop = target.matches(":focus-visible") && stopOf(partAt(target));
        if (stop) reveal(stop);
      }}
    >
      <ReactFlow<GraphNode, Wire>
        nodes={nodes}
        edges={wires}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        minZoom={LEAST_ZOOM}
        nodesFocusable={false}
        edgesFocusable={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        zoomOnDoubleClick={false}
        nodeDragThreshold={4}
        onlyRenderVisibleElements={inPart}
        attributionPosition="bottom-right"
        onNodesChange={onNodesChange}
        onNodeDragStart={steer}
        onNodeDragStop={(_, node) => {
          moveNode(drawing, node, node.position);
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
        onEdgeMouseEnter={(_, { data }) =>
          hoverSubject(data && { kind: "tensor", name: data.tensor })
        }
        onEdgeMouseLeave={() => hoverSubject(undefined)}
        onPaneClick={() => setChosenWire(undefined)}
      >
        <Background gap={16} size={1} />
        <Panel position="bottom-left" className="floating-tools">
          <IconButton icon="minus" label="Zoom out of the graph" onPress={() => zoom("zoomOut")} />
          <IconButton icon="plus" label="Zoom in on the graph" onPress={() => zoom("zoomIn")} />
          <IconButton icon="fit" label="Fit the graph" onPress={showAll} />
          {Object.keys(positions ?? {}).length > 0 && (
            <IconButton
              icon="tidy"
              label="Lay out the graph afresh"
              onPress={() => {
                release();
                edit((before) => place(before, undefined));
              }}
            />
          )}
          <FoldSwitch />
        </Panel>
      </ReactFlow>
      <p className="key-hints">
        {Object.entries(KEY_HINTS).map(([key, action]) => (
          <span key={key}>
            <kbd>{key}</kbd> {action}
          </span>
        ))}
      </p>
    </div>
  );
}
