// What the editor draws, worked out from the document and from the engine's check of it.

import type { OpSchema, Problem, TensorInfo, Validation } from "tilescope";
import { forwardName } from "../document/gradients";
import { foldedWeights, has, nodeId, operandsOf, producerOf } from "../document/queries";
import { slotsOf } from "../document/slots";
import type { Body, GraphDocument, OpEntry, Subject } from "../document/types";
import { own } from "../lib/collections";
import { formatValue, shortType } from "../lib/format";
import { subjectOf } from "../state/actions";
import { foldedNode, opNode, sourceNode, wiresOf } from "./boxes";
import { CARD_HEIGHT, textWidth, WEIGHTS_HEIGHT } from "./measure";
import {
  type FoldedPart,
  type GraphNode,
  type OpPart,
  type Port,
  placeOf,
  type TensorPart,
} from "./parts";
import { sum } from "./rows";
import { commonScope, type Folds, type Scope } from "./scopes";

const MOST_RESULTS_OF_A_SCOPE = 3;
const LONGEST_NAME = 24;

export interface Known {
  /** The document, the same with its gradients, and the graph of that which is on show. */
  graph: GraphDocument;
  whole: GraphDocument;
  body: Body;
  folds: Folds;
  schemas: OpSchema[];
  validation: Validation | undefined;
  /** The tensors as the float16 switch has made them, while it is on. */
  converted: TensorInfo[] | undefined;
  problems: Problem[];
}

const chipWidth = (text: string) => Math.max(Math.min(textWidth(text, "600 11px"), 80) + 16, 26);

/** Exporters spell out a name's whole path, which the frames around its node give already. */
function shortName(name: string, longest = LONGEST_NAME): string {
  if (name.length <= longest) return name;
  const cut = name.includes("/") ? name.lastIndexOf("/") : name.lastIndexOf(".");
  const rest = name.slice(cut + 1);
  return /\D/.test(rest) && rest !== "grad" ? rest : name;
}

const withinScope = (name: string, scope: string | undefined) =>
  scope && name.startsWith(`${scope}/`) ? name.slice(scope.length + 1) : shortName(name);

/** A model's float32 attributes have seventeen digits as doubles. The inspector shows them all. */
const brief = (value: unknown) =>
  JSON.stringify(value, (_, part) => (typeof part === "number" ? formatValue(part) : part));

function summaryOf({ name, op, attrs, scope }: OpEntry, derived: boolean): string {
  if (derived) return `gradient of ${shortName(forwardName(scope) ?? name)}`;
  if (op === "opaque") return "unsupported";
  const settings = Object.entries(attrs ?? {}).map(([key, to]) => `${key} ${brief(to)}`);
  const short = withinScope(name, scope);
  return [...(short === op ? [] : [short]), ...settings].join(" · ").replaceAll('"', "");
}

const byName = <T extends { name: string }>(entries: T[] = []) =>
  new Map(entries.map((entry) => [entry.name, entry]));

export function describeGraph(known: Known) {
  const { graph, whole, body, folds, schemas, validation, problems } = known;
  const { homes } = folds.tree;
  const specs = byName([...(validation?.tensors ?? []), ...body.tensors]);
  const converted = byName(known.converted);
  const faults = new Map<string, string>();
  for (const problem of problems) {
    const subject = subjectOf(problem, whole);
    if (!subject) continue;
    faults.set(nodeId(subject), problem.message);
    const scope = subject.kind === "op" && folds.hidden.get(subject.name);
    if (scope) faults.set(nodeId(placeOf(scope)), problem.message);
  }
  const outputs = new Set(body.outputs);
  const readers = new Map<string, OpEntry[]>();
  for (const op of body.ops) {
    for (const name of operandsOf(op)) readers.get(name)?.push(op) ?? readers.set(name, [op]);
  }
  const folded = foldedWeights(graph);

  const partOf = (subject: Subject) => ({
    subject,
    problem: faults.get(nodeId(subject)),
    derived: !has(graph, subject),
  });

  function tensorPart(name: string): TensorPart {
    const part = partOf({ kind: "tensor", name });
    const spec = specs.get(name);
    const type =
      spec && `${shortType((converted.get(name) ?? spec).dtype)} [${spec.shape.join(",")}]`;
    const kind = spec && spec.kind !== "result" ? spec.kind : "";
    const tag = outputs.has(name) ? "output" : kind;
    if (folded.has(name)) {
      const text = shortName(name, LONGEST_NAME / 2);
      return { ...part, text, type, tag, width: chipWidth(text) };
    }
    // A derived result is named after the op that it hangs from, which says so already.
    const text =
      part.derived && !tag
        ? name.slice(name.lastIndexOf("/") + 1)
        : withinScope(name, tag ? undefined : producerOf(whole, name)?.scope);
    const title = textWidth(text, "600 13px") + (tag ? textWidth(tag, "10.5px") + 5 : 0);
    // A result that nothing reads gives up room first.
    const isMinor = !tag && (part.derived || !readers.has(name));
    const pill = (isMinor ? Math.min(title, part.derived ? 170 : 110) : title) + 24;
    return { ...part, text, type, tag, width: Math.max(48, pill, textWidth(type ?? "", "11px")) };
  }

  function opPart(entry: OpEntry): OpPart {
    const part = partOf({ kind: "op", name: entry.name });
    const declared = schemas.find(({ name }) => name === entry.op)?.operands;
    const ports = slotsOf(entry, declared).flatMap((slot): Port[] => {
      const { tensor, label } = slot;
      const least = textWidth(label, "10px") + 14;
      if (tensor === undefined)
        return part.derived ? [] : [{ ...slot, width: Math.max(least, 28) }];
      if (part.derived && has(graph, { kind: "tensor", name: tensor })) {
        const kept = shortName(tensor);
        return [{ ...slot, width: Math.max(least, chipWidth(kept) + 8), kept }];
      }
      const weight = folded.has(tensor) ? tensorPart(tensor) : undefined;
      return [{ ...slot, width: Math.max(least, weight ? weight.width + 8 : 28), weight }];
    });
    const title = entry.op === "opaque" ? String(own(entry.attrs, "op") ?? entry.op) : entry.op;
    const summary = summaryOf(entry, part.derived);
    const portsWidth = sum(ports.map((port) => port.width));
    const texts = [textWidth(title, "600 13.5px") + 44, textWidth(summary, "11px") + 24];
    const width = Math.max(140, portsWidth, ...texts);
    const spare = (width - portsWidth) / ports.length;
    return {
      ...part,
      entry,
      title,
      summary,
      ports: ports.map((port) => ({ ...port, width: port.width + spare })),
      results: entry.outputs.map(tensorPart),
      width,
      height: CARD_HEIGHT + (ports.some(({ weight, kept }) => weight || kept) ? WEIGHTS_HEIGHT : 0),
    };
  }

  function foldedPart(scope: Scope): FoldedPart {
    const subject = placeOf(scope);
    const isOutside = ({ name }: OpEntry) =>
      folds.hidden.get(name) !== scope && has(graph, { kind: "op", name }) !== scope.derived;
    const made = scope.ops.flatMap((op) => op.outputs);
    const leaving = [
      ...made.filter((name) => outputs.has(name)),
      ...made.filter((name) => !outputs.has(name) && readers.get(name)?.some(isOutside)),
    ];
    const shown = MOST_RESULTS_OF_A_SCOPE - Number(leaving.length > MOST_RESULTS_OF_A_SCOPE);
    return {
      subject,
      scope,
      problem: faults.get(nodeId(subject)),
      derived: scope.derived,
      width: Math.max(176, textWidth(scope.label, "600 13.5px") + 60),
      results: leaving.slice(0, shown).map(tensorPart),
      others: leaving.slice(shown),
    };
  }

  /** A weight lies in the scope that uses it, and is folded away with that. */
  const sources = body.tensors.flatMap(({ name, kind }) => {
    if (folded.has(name)) return [];
    const users = kind === "input" || outputs.has(name) ? [] : (readers.get(name) ?? []);
    const within = commonScope(users.map((op) => folds.hidden.get(op.name) ?? homes.get(op.name)));
    const part = tensorPart(name);
    if (within && within === folds.hidden.get(users[0]?.name ?? "")) return [];
    return sourceNode(part, within?.derived === part.derived ? within : undefined);
  });
  const nodes: GraphNode[] = [
    ...sources,
    ...folds.ops.map((entry) => opNode(opPart(entry), homes.get(entry.name))),
    ...folds.folded.map((scope) => foldedNode(foldedPart(scope))),
  ];
  return { nodes, wires: wiresOf(nodes) };
}
