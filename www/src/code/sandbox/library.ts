// The package as a script sees it. A few functions also take notes for the page: the line that
// made a tensor, the recipe behind its values, and whether the graph ends in its gradients.

import * as tilescope from "tilescope";
import { gradientName } from "../../document/gradients";
import { MOST_GENERATED_ELEMENTS } from "../../engine/limits";
import { toBase64 } from "../../lib/bytes";
import { isRecord } from "../../lib/collections";
import { elementCount } from "../../lib/shape";
import { inspect } from "./console";
import { SCRIPT_NAME } from "./messages";

const { Ir, generateTensor, withGradients, writeNpy } = tilescope;
type Graph = tilescope.Graph;

const lines = new Map<string, number>();
const generated = new WeakMap<object, tilescope.Recipe>();
const recipes = new WeakMap<Graph, Map<string, tilescope.Recipe>>();
const backward = new WeakMap<Graph, { of: string; forward: Graph; size: string }>();

/** The innermost place in the script on an error's stack. */
export function placeOf(error: unknown) {
  const stack = error instanceof Error ? (error.stack ?? "").replace(error.message, "") : "";
  const [, line, column] = new RegExp(`${SCRIPT_NAME}:(\\d+):(\\d+)`).exec(stack) ?? [];
  return line === undefined ? undefined : { line: Number(line), column: Number(column) };
}

function noteLine(tensor: string) {
  const place = placeOf(new Error());
  if (place) lines.set(tensor, place.line);
}

/** The recipe that made `values`, unless the script has changed them since. */
function recipeBehind(values: unknown, spec: Omit<tilescope.NamedSpec, "name"> | tilescope.Tensor) {
  const recipe = isRecord(values) ? generated.get(values) : undefined;
  if (!recipe) return undefined;
  const { data } = values as tilescope.HostTensor;
  const fresh = generateTensor(spec, recipe).data;
  const isSame = fresh.length === data.length && fresh.every((value, at) => value === data[at]);
  return isSame ? recipe : undefined;
}

const noting =
  <Rest extends unknown[], First>(add: (first: First, ...rest: Rest) => tilescope.Tensor) =>
  (first: First, ...rest: Rest) => {
    const tensor = add(first, ...rest);
    noteLine(tensor.id);
    const isFillable = elementCount(tensor.shape) <= MOST_GENERATED_ELEMENTS;
    const recipe = isFillable && recipeBehind(first, tensor);
    const { graph, id } = tensor;
    if (recipe) recipes.set(graph, (recipes.get(graph) ?? new Map()).set(id, recipe));
    return tensor;
  };

const sizeOf = (ir: tilescope.Ir) => `${ir.tensors.length} ${ir.outputs.length}`;

const notingGradients: typeof withGradients = (ir, options) => {
  const whole = withGradients(ir, options);
  const of = String(options.of);
  // The page's switch has no `wrt`. With one, or with nothing to derive, the graph stays as it is.
  if (!options.wrt && whole.tensors.length > ir.tensors.length + 1)
    backward.set(whole.mainGraph, { of, forward: ir.mainGraph, size: sizeOf(whole) });
  noteLine(gradientName(of));
  return whole;
};

export const library = {
  ...tilescope,
  input: noting(tilescope.input),
  variable: noting(tilescope.variable),
  constant: noting(tilescope.constant),
  generateTensor(...[spec, recipe]: Parameters<typeof generateTensor>) {
    const values = generateTensor(spec, recipe);
    generated.set(values, { ...recipe });
    return values;
  },
  withGradients: notingGradients,
  transforms: { ...tilescope.transforms, withGradients: notingGradients },
};

function inputRecipes(ir: tilescope.Ir, inputs: unknown = {}) {
  if (!isRecord(inputs)) throw new Error("The export `inputs` must be an object of tensors.");
  return Object.entries(inputs).map(([name, values]) => {
    const spec = ir.inputs.find((input) => input.name === name);
    if (!spec)
      throw new Error(`The export \`inputs\` has "${name}", which is no input of the graph.`);
    const recipe = recipeBehind(values, spec) ?? {
      kind: "file",
      name: `${name} from the script`,
      base64: toBase64(writeNpy(values as tilescope.HostTensorLike)),
    };
    return [name, recipe] as const;
  });
}

/** The graph file for what a script exports. */
export function fileOf({ default: ir, sessionOptions, inputs }: Record<string, unknown>): object {
  if (!(ir instanceof Ir)) {
    const found = ir === undefined ? "" : ` It exports ${inspect(ir, 3).slice(0, 80)}.`;
    throw new Error(`The script must hand over its Ir, with \`export default ir\`.${found}`);
  }
  const file = ir.toJSON();
  const gradients = backward.get(ir.mainGraph);
  const weights = recipes.get(gradients?.forward ?? ir.mainGraph) ?? new Map();
  return {
    ...file,
    tensors: file.tensors.map((entry) =>
      weights.has(entry.name) ? { ...entry, data: undefined } : entry,
    ),
    session: sessionOptions ?? file.session,
    ui: {
      data: Object.fromEntries([...weights, ...inputRecipes(ir, inputs)]),
      gradients: gradients?.size === sizeOf(ir) ? { of: gradients.of } : undefined,
      scriptLines: Object.fromEntries(lines),
    },
  };
}
