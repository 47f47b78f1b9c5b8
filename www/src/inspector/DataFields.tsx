import { setRecipe } from "../document/edits";
import { GENERATORS, recipeOf, seedFor } from "../document/recipes";
import type { Recipe, SourceEntry } from "../document/types";
import { formatCount, plural, sentenceCase } from "../lib/format";
import { integerBetween, parseElements, parseNumber } from "../lib/parse";
import { elementCount } from "../lib/shape";
import { edit, useGraph } from "../state/document";
import { SelectField, TextField } from "../ui/fields";

/** A longer list is no use in a text field. */
const MOST_TYPED_VALUES = 4096;

type Choice = Recipe["kind"] | "stored" | "none";

const LABELS: Record<string, string> = { std: "Deviation" };

export function DataFields({ tensor }: { tensor: SourceEntry }) {
  const { name, data } = tensor;
  const count = elementCount(tensor.shape);
  const listed = Array.isArray(data) && data.length <= MOST_TYPED_VALUES;
  const recipe: Recipe | undefined =
    recipeOf(useGraph(), tensor) ?? (listed ? { kind: "values", values: data.flat(8) } : undefined);
  const choice: Choice = recipe?.kind ?? (data === undefined ? "none" : "stored");
  const set = (to: Recipe | undefined) => edit((graph) => setRecipe(graph, name, to));

  const offers: [Choice, string, boolean][] = [
    ["normal", "Random normal", true],
    ["uniform", "Random uniform", true],
    ["ramp", "Ramp", true],
    ["constant", "One value", true],
    ["values", "Listed values", count <= MOST_TYPED_VALUES],
    ["stored", "From the file", false],
    ["none", "None: compile only", tensor.kind === "variable"],
  ];

  function choose(kind: Choice) {
    if (kind === "file") return;
    if (kind === "none" || kind === "stored") set(undefined);
    else if (kind === "values") set({ kind, values: new Array(count).fill(0) });
    else if (kind === "normal" || kind === "uniform") set({ kind, seed: seedFor(name) });
    else set({ kind, ...GENERATORS[kind] } as Recipe);
  }

  function parseValues(text: string) {
    const values = parseElements(text);
    if (values.length === count) return values;
    throw new Error(
      `${name} has ${plural(count, "element")}, and this lists ${formatCount(values.length)}.`,
    );
  }

  return (
    <>
      <SelectField
        label="Data"
        value={choice}
        options={offers.flatMap(([key, text, on]) =>
          on || key === choice ? [[key, text] as const] : [],
        )}
        onChange={choose}
      />
      {recipe?.kind === "values" && (
        <TextField
          label="Elements"
          multiline
          value={recipe.values.join(", ")}
          parse={parseValues}
          onCommit={(values) => set({ kind: "values", values })}
        />
      )}
      {recipe &&
        recipe.kind !== "values" &&
        recipe.kind !== "file" &&
        Object.entries({ ...GENERATORS[recipe.kind], ...recipe })
          .filter(([parameter]) => parameter !== "kind")
          .map(([parameter, value]) => (
            <TextField
              key={parameter}
              label={LABELS[parameter] ?? sentenceCase(parameter)}
              value={String(value)}
              parse={parameter === "seed" ? integerBetween(0, 2 ** 32 - 1) : parseNumber}
              onCommit={(to) => set({ ...recipe, [parameter]: to })}
            />
          ))}
    </>
  );
}
