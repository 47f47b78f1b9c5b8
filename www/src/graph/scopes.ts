// A graph's ops as a tree of scopes, and the part of that tree which is drawn.

import { forwardName } from "../document/gradients";
import { findOp, operandsOf } from "../document/queries";
import { type Body, DEEPEST_SCOPE, type GraphDocument, type OpEntry } from "../document/types";
import { own } from "../lib/collections";
import { formatCount } from "../lib/format";

/** A graph of up to this many ops opens with every scope unfolded. */
const MOST_OPS_UNFOLDED = 12;
/** In a larger one, only a scope that holds nearly all of it is unfolded at first. */
const NEARLY_ALL = 0.8;
/** More members than this are gathered into runs, which fold as scopes do. */
const MOST_MEMBERS = 120;
const OPS_IN_A_RUN = 50;
const RUNS_IN_A_RUN = 20;

export interface Scope {
  id: string;
  /** Its whole path, and the part of that which its parent's does not cover. */
  path: string;
  label: string;
  /** Made by the gradients switch. */
  derived: boolean;
  parent?: Scope;
  members: Member[];
  /** Those of its scopes too. */
  ops: OpEntry[];
}

type Member = Scope | OpEntry;

const isScope = (member: Member): member is Scope => "members" in member && "path" in member;
const opsIn = (member: Member) => (isScope(member) ? member.ops : [member]);

type Naming = Pick<Scope, "id" | "path" | "label" | "derived">;

const scopeOf = (naming: Naming, members: Member[]): Scope => ({
  ...naming,
  members,
  ops: members.flatMap(opsIn),
});

/** An id counts runs, so that it outlives an edit that adds an op. */
function inRuns(members: Member[], around: Naming, size = OPS_IN_A_RUN): Member[] {
  if (members.length <= MOST_MEMBERS) return members;
  const runs: Scope[] = [];
  let before = 0;
  for (let at = 0; at < members.length; at += size) {
    const id = `${around.id}#${runs.length}`;
    const run = scopeOf({ ...around, id }, members.slice(at, at + size));
    run.label = `ops ${formatCount(before + 1)} to ${formatCount(before + run.ops.length)}`;
    run.path = `${around.path} ${run.label}`.trim();
    before += run.ops.length;
    runs.push(run);
  }
  return inRuns(runs, { ...around, id: `${around.id}#` }, RUNS_IN_A_RUN);
}

type Placed = { op: OpEntry; path: string[] };

/** A scope with one op is that op, and one that holds only another scope merges with it. */
function membersOf(placed: Placed[], depth: number, around: Naming): Member[] {
  const groups = Map.groupBy(placed, ({ op, path }) => path[depth] ?? op);
  const members = [...groups].flatMap(([label, inner]): Member[] => {
    if (typeof label !== "string" || inner.length === 1) return inner.map(({ op }) => op);
    const path = inner[0]?.path.slice(0, depth + 1).join("/") ?? "";
    const naming = { ...around, id: `${around.id}/${label}`, path, label };
    const within = membersOf(inner, depth + 1, naming);
    const [only] = within;
    if (only && within.length === 1 && isScope(only))
      return [{ ...only, label: `${label}/${only.label}` }];
    return [scopeOf(naming, within)];
  });
  return inRuns(members, around);
}

const pathOf = (op: OpEntry | undefined) =>
  String(op?.scope ?? "")
    .split("/")
    .filter(Boolean)
    .slice(0, DEEPEST_SCOPE);

function commonPath(a: string[], b = a) {
  const parting = a.findIndex((part, depth) => b[depth] !== part);
  return parting < 0 ? a : a.slice(0, parting);
}

/**
 * Exporters leave index arithmetic without a scope. Such an op, which depends on no input, lies
 * with its readers as a weight does. `placed` has each op before its readers.
 */
function withReaders(placed: Placed[], { tensors }: Body): Placed[] {
  const varying = new Set(tensors.flatMap(({ name, kind }) => (kind === "input" ? name : [])));
  const varies = (op: OpEntry) => operandsOf(op).some((name) => varying.has(name));
  for (const { op } of placed) if (varies(op)) for (const name of op.outputs) varying.add(name);

  const readIn = new Map<string, string[]>();
  function moved({ op, path: given }: Placed): Placed {
    const reads =
      given.length > 0 || varies(op) ? [] : op.outputs.filter((name) => readIn.has(name));
    const [first = given, ...others] = reads.map((name) => readIn.get(name) ?? []);
    const path = others.reduce((a, b) => commonPath(a, b), first);
    for (const name of operandsOf(op)) readIn.set(name, commonPath(path, readIn.get(name)));
    return { op, path };
  }
  return placed.toReversed().map(moved).reverse();
}

interface ScopeTree {
  members: Member[];
  /** Each before those inside it. */
  scopes: Scope[];
  /** The innermost scope of each op that has one, by the op's name. */
  homes: Map<string, Scope>;
  opCount: number;
}

/** `body` is of the graph with its gradients. Those fold apart, by the scopes of the forward ops. */
export function scopeTree(forward: GraphDocument, body: Body): ScopeTree {
  const isPlacedByHand = Object.keys(forward.ui.positions ?? {}).length > 0;
  const halves = Map.groupBy(body.ops, ({ name }) => !findOp(forward, name));
  const members = [false, true].flatMap((derived) => {
    const ops = halves.get(derived) ?? [];
    if (isPlacedByHand && ops.length <= MOST_MEMBERS) return ops;
    const placed = ops.map((op) => ({
      op,
      path: pathOf(derived ? findOp(forward, forwardName(op.scope) ?? "") : op),
    }));
    const id = `${body.name ?? ""}${derived ? ".grad" : ""}:`;
    return membersOf(derived ? placed : withReaders(placed, body), 0, {
      id,
      path: "",
      label: "",
      derived,
    });
  });
  const tree: ScopeTree = { members, scopes: [], homes: new Map(), opCount: body.ops.length };
  function visit(member: Member, parent?: Scope) {
    if (!isScope(member)) return void (parent && tree.homes.set(member.name, parent));
    member.parent = parent;
    tree.scopes.push(member);
    for (const inner of member.members) visit(inner, member);
  }
  for (const member of members) visit(member);
  return tree;
}

/** A scope and those around it, outermost first. */
export const lineOf = (scope: Scope | undefined): Scope[] =>
  scope ? [...lineOf(scope.parent), scope] : [];

/** The innermost scope that is around all of these, or is one of them. */
export function commonScope(scopes: (Scope | undefined)[]): Scope | undefined {
  const [first = [], ...others] = [...new Set(scopes)].map(lineOf);
  return first.findLast((scope, depth) => others.every((line) => line[depth] === scope));
}

export interface Folds {
  tree: ScopeTree;
  /** What is drawn: ops, scopes as one node, and scopes as a frame. */
  ops: OpEntry[];
  folded: Scope[];
  open: Scope[];
  /** The folded scope that stands for each op that is not drawn, by the op's name. */
  hidden: Map<string, Scope>;
}

export function foldsOf(tree: ScopeTree, chosen: Record<string, boolean>): Folds {
  const folds: Folds = { tree, ops: [], folded: [], open: [], hidden: new Map() };
  const isOpenAtFirst = ({ ops }: Scope) =>
    tree.opCount <= MOST_OPS_UNFOLDED || ops.length > NEARLY_ALL * tree.opCount;
  function visit(member: Member) {
    if (!isScope(member)) folds.ops.push(member);
    else if (own(chosen, member.id) ?? isOpenAtFirst(member)) {
      folds.open.push(member);
      member.members.forEach(visit);
    } else {
      folds.folded.push(member);
      for (const { name } of member.ops) folds.hidden.set(name, member);
    }
  }
  tree.members.forEach(visit);
  return folds;
}
