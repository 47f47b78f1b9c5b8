import {
  Background,
  type Connection,
  type FinalConnectionState,
  type NodeChangeset,
  Panel,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import {
  type KeyboardEvent,
  useDeferredValue,
  useEffect,
  useEffectEvent,
  useMemo,
  useState,
} from "react";
import { place } from "../document/edits";
import { nodeId } from "../document/queries";
import type { Point } from "../document/types";
import { largestBy, own } from "../lib/collections";
import { wire } from "../state/actions";
import { edit, useGraph } from "../state/document";
import { hoverSubject, select, useSubject } from "../state/view";
import { IconButton } from "../ui/buttons";
import { focusPart, type Stop, useCursor } from "./cursor";
import { FarView } from "./FarView";
import { Find, ScopeButtons, WeightsSwitch } from "./FoldTools";
import { keysAt, type Request } from "./keys";
import { OpView, SourceView, WireView } from "./nodes";
import { type GraphNode, type Place, tensorAt, type Wire } from "./parts";
import { FoldedView, FrameView } from "./scopeNodes";
import { moveNode, useAttended, useDrawing } from "./useDrawing";
import { isFar, MOST_NODES_MOUNTED, useFraming } from "./useFraming";

const NODE_TYPES = { source: SourceView, op: OpView, folded: FoldedView, frame: FrameView };
const EDGE_TYPES = { default: WireView };
const NONE: never[] = [];

const KEY_HINTS = { a: "add", w: "wire", F2: "rename", Del: "remove" };

const partAt = (target: EventTarget | null) =>
  target instanceof HTMLElement ? target.dataset.part : undefined;

/** `onRequest` opens the list of what can be added or wired. */
export function Canvas({ onRequest: open }: { onRequest: (request: Request) => void }) {
  const { positions, offsets } = useGraph().ui;
  const drawing = useDrawing();
  const attended = useAttended(drawing);
  const flow = useReactFlow();
  const { frame, leastZoom, showAll, steer, release, reveal, approach } = useFraming(
    drawing,
    attended,
  );
  const far = useViewportStore(({ transform }) => isFar(drawing.nodes.length, transform[2]));
  const [isFinding, setFinding] = useState(false);
  const [found, setFound] = useState<Place>();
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

  // What was found is drawn only once the scopes around it have unfolded.
  const foundStop = stopOf(found && nodeId(found));
  const goTo = useEffectEvent(({ subject, box }: Stop) => {
    setFound(undefined);
    approach({ x: box.x + box.width / 2, y: box.y + box.height });
    focusPart(subject);
  });
  useEffect(() => foundStop && goTo(foundStop), [foundStop]);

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
    const port = op?.type === "op" && op.data.ports[Number(targetHandle)];
    if (port) wire(op.data.entry.name, port.operand, tensorAt(byId(source), sourceHandle), port.at);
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
      if (port) wire(onto.name, port.operand, tensor, port.at);
    }
  }

  function zoom(direction: "zoomIn" | "zoomOut") {
    steer();
    void flow[direction]();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    // React hands up the keys of the search, though that lies elsewhere in the page.
    if (!event.currentTarget.contains(event.target as Node)) return;
    const { op, port } = drawing.wires.find(({ id }) => id === chosenWire)?.data ?? {};
    const unwire = op !== undefined && port && (() => wire(op, port.operand, undefined, port.at));
    const stop = stopOf(partAt(event.target)) ?? cursor;
    const keys: Record<string, () => void> = {
      ...(stop && keysAt(stop, { drawing, open, reveal, steer }, event.shiftKey)),
      ...(unwire && { Delete: unwire, Backspace: unwire }),
      "+": () => zoom("zoomIn"),
      "=": () => zoom("zoomIn"),
      "-": () => zoom("zoomOut"),
      0: showAll,
      "/": () => setFinding(true),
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
        nodes={far ? NONE : nodes}
        edges={far ? NONE : wires}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        minZoom={leastZoom}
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
        onPaneClick={({ clientX: x, clientY: y }) => {
          setChosenWire(undefined);
          if (!far) return;
          const point = flow.screenToFlowPosition({ x, y });
          const nearest = largestBy(
            drawing.stops,
            ({ box }) => -Math.hypot(box.x - point.x, box.y - point.y),
          );
          if (nearest) reveal(nearest);
        }}
      >
        {far ? <FarView drawing={drawing} attended={attended} /> : <Background gap={16} size={1} />}
        <Panel position="bottom-left" className="floating-tools">
          <IconButton icon="minus" label="Zoom out of the graph" onPress={() => zoom("zoomOut")} />
          <IconButton icon="plus" label="Zoom in on the graph" onPress={() => zoom("zoomIn")} />
          <IconButton icon="fit" label="Fit the graph" onPress={showAll} />
          {Object.keys({ ...positions, ...offsets }).length > 0 && (
            <IconButton
              icon="tidy"
              label="Lay out the graph afresh"
              onPress={() => {
                release();
                edit((before) => place(before, undefined));
              }}
            />
          )}
          <Find isOpen={isFinding} onOpenChange={setFinding} onFound={setFound} />
          <ScopeButtons onChange={release} />
          <WeightsSwitch />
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
