// Tensors' values as code: a recipe as its generator, a few values as a list, and many as a file.

import { type HostTensorLike, readTensor, writeNpy } from "tilescope";
import { freshName } from "../../document/queries";
import { GENERATORS, isGenerator, recipeOf } from "../../document/recipes";
import type { GraphDocument, SourceEntry } from "../../document/types";
import { MOST_LISTED_VALUES, placeApart } from "../../document/weights";
import { own } from "../../lib/collections";
import { fileName } from "../../lib/download";
import { braces, literal, propertiesOf, quote } from "../../lib/javascript";
import { elementCount } from "../../lib/shape";
import { badFile } from "../failure";
import { npyOf, valuesOf } from "../values";
import { packedBytesOf } from "../weights";
import type { Writer } from "./writer";

/** A longer list goes to the end of the script, so that the graph can be read. */
const MOST_INLINE_VALUES = 16;

/** `hasSpec` is set if the code gives a whole host tensor, and not only its values. */
interface Expression {
  code: string;
  hasSpec?: boolean;
}

/** The strings by which a graph file spells what JSON cannot hold. */
function element(value: unknown): string {
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "string") return literal(value);
  if (/^(NaN|-?Infinity|-0)$/.test(value)) return value;
  return /^-?[1-9]\d{15,}$/.test(value) ? `${value}n` : quote(value);
}

function unpack(graph: GraphDocument, entry: SourceEntry): HostTensorLike {
  const { data } = entry;
  if (Array.isArray(data)) return valuesOf(entry, { kind: "values", values: data });
  const npy = npyOf(entry, packedBytesOf(entry, graph.ui.weights));
  if (npy) return readTensor(npy);
  throw badFile(`The data of ${entry.name} does not suit its type and shape.`);
}

export class Values {
  /** The .npy files that the script reads. Their bytes are made only when they are wanted. */
  readonly files = new Map<string, () => Uint8Array>();
  readonly #stems = new Set<string>();
  readonly #lists: { name: string; code: string }[] = [];

  constructor(
    readonly graph: GraphDocument,
    readonly writer: Writer,
  ) {}

  #file(tensor: string, values: () => HostTensorLike): Expression {
    const stem = freshName(fileName(tensor, "npy").slice(0, -".npy".length), this.#stems);
    this.#stems.add(stem);
    this.files.set(`${stem}.npy`, () => writeNpy(values()));
    return { code: `tensorIn(${quote(`${stem}.npy`)})`, hasSpec: true };
  }

  #list(tensor: string, values: ArrayLike<unknown>): Expression {
    const elements = Array.from(values, element);
    const code = `[${elements.join(", ")}]`;
    if (elements.length > 4 && new Set(elements).size === 1) {
      return { code: `Array(${elements.length}).fill(${elements[0]})` };
    }
    if (elements.length <= MOST_INLINE_VALUES) return { code };
    const name = this.writer.identifier(`values of ${tensor}`);
    this.#lists.push({ name, code });
    return { code: `${name}()` };
  }

  ofWeight(entry: SourceEntry): Expression {
    const { name, dtype, shape, data } = entry;
    const recipe = recipeOf(this.graph, entry);
    const apart = placeApart(entry);
    const isLacking = apart ? !own(this.graph.ui.weights, apart.file) : data === undefined;
    if (!recipe && isLacking) return { code: "null" };
    if (isGenerator(recipe)) {
      const { kind } = recipe;
      const full = Object.assign({ kind }, GENERATORS[kind], recipe);
      const generate = this.writer.api("generateTensor");
      return { code: `${generate}(${literal({ dtype, shape })}, ${literal(full)})`, hasSpec: true };
    }
    const values = () => (recipe ? valuesOf(entry, recipe) : unpack(this.graph, entry));
    const listed = recipe?.kind === "values" ? recipe.values : data;
    const count = Array.isArray(listed) ? listed.length : elementCount(shape);
    if (count > MOST_LISTED_VALUES || apart || recipe?.kind === "file")
      return this.#file(name, values);
    return this.#list(name, Array.isArray(listed) ? listed : values().data);
  }

  /** The `data` of a graph file's entry. */
  listOfWeight(entry: SourceEntry): string | undefined {
    const { code, hasSpec } = this.ofWeight(entry);
    if (code === "null") return undefined;
    return hasSpec ? `${code}.data` : code;
  }

  /** What a run takes. */
  ofInput(entry: SourceEntry): string {
    const { code, hasSpec } = this.ofWeight(entry);
    const { dtype, shape } = entry;
    return hasSpec ? code : braces([...propertiesOf({ dtype, shape }), `data: ${code}`]);
  }

  /** Function declarations are hoisted, so these can come last. */
  writeFunctions() {
    const { writer } = this;
    const write = (signature: string, result: string) => {
      for (const text of ["", `function ${signature} {`, `  return ${result};`, "}"]) {
        writer.line(text);
      }
    };
    if (this.files.size > 0) {
      const bytes = "readFileSync(new URL(file, import.meta.url))";
      write("tensorIn(file)", `${writer.api("readTensor")}(${bytes})`);
    }
    for (const { name, code } of this.#lists) write(`${name}()`, code);
  }
}
