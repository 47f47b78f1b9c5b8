import { useRef } from "react";
import { Button, FileTrigger } from "react-aria-components";
import { setRecipe } from "../document/edits";
import { GENERATORS, recipeOf, seedFor } from "../document/recipes";
import type { DataFile, Recipe, SourceEntry } from "../document/types";
import { placeApart } from "../document/weights";
import { formatBytes, formatCount, plural, sentenceCase } from "../lib/format";
import { integerBetween, parseElements, parseNumber } from "../lib/parse";
import { elementCount } from "../lib/shape";
import { loadInputFile, mismatchOf } from "../state/dataFiles";
import { editGraph, useGraph } from "../state/document";
import { Facts } from "../ui/data";
import { SelectField, TextField } from "../ui/fields";
import { Group } from "./parts";

/** A longer list is no use in a text field. */
const MOST_TYPED_VALUES = 4096;

type Choice = Recipe["kind"] | "stored" | "none";

const LABELS: Record<string, string> = { std: "Deviation" };

function FileFacts({ file, tensor }: { file: DataFile; tensor: SourceEntry }) {
  const mismatch = mismatchOf(file, tensor);
  return (
    <>
      <Facts of={{ File: `${file.name}, ${formatBytes(file.contents.size)}` }} />
      {mismatch && <p className="muted">{mismatch.message}</p>}
      {mismatch?.action && (
        <Button className="button wide" onPress={mismatch.action.perform}>
          {mismatch.action.label}
        </Button>
      )}
    </>
  );
}

export function DataFields({ tensor }: { tensor: SourceEntry }) {
  const { name, data } = tensor;
  const count = elementCount(tensor.shape);
  const listed = Array.isArray(data) && data.length <= MOST_TYPED_VALUES;
  const recipe: Recipe | undefined =
    recipeOf(useGraph(), tensor) ?? (listed ? { kind: "values", values: data.flat(8) } : undefined);
  const choice: Choice = recipe?.kind ?? (data === undefined ? "none" : "stored");
  const set = (to: Recipe | undefined) => editGraph((graph) => setRecipe(graph, name, to));

  const chooser = useRef<HTMLInputElement>(null);

  const offers: [Choice, string, boolean][] = [
    ["normal", "Random normal", true],
    ["uniform", "Random uniform", true],
    ["ramp", "Ramp", true],
    ["constant", "One value", true],
    ["values", "Listed values", count <= MOST_TYPED_VALUES],
    ["stored", placeApart(tensor) ? "From the model’s weights" : "Stored in the graph", false],
    ["none", "None: compile only", tensor.kind === "variable"],
    ["file", "From a file", true],
  ];

  function choose(kind: Choice) {
    if (kind === "file") chooser.current?.click();
    else if (kind === "none" || kind === "stored") set(undefined);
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

  const load = (
    <FileTrigger
      ref={chooser}
      acceptedFileTypes={[".npy", ".npz", ".csv", ".tsv", ".txt", ".pb"]}
      onSelect={(files) => files?.[0] && loadInputFile(files[0], name)}
    >
      <Button className="button small">Load .npy or CSV</Button>
    </FileTrigger>
  );

  return (
    <Group title="What it holds" action={load}>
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
      {recipe?.kind === "file" && <FileFacts file={recipe} tensor={tensor} />}
    </Group>
  );
}
