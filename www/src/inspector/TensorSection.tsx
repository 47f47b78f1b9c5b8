import { setIsOutput, setKind, setShape, setType } from "../document/edits";
import { consumersOf, findSource, producerOf } from "../document/queries";
import { DTYPES, type SourceEntry } from "../document/types";
import { formatList } from "../lib/format";
import { parseSizes } from "../lib/parse";
import { bytesPerElement, elementCount } from "../lib/shape";
import { edit, useGraph } from "../state/document";
import { useResults } from "../state/results";
import { Bytes, Facts } from "../ui/data";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { DataFields } from "./DataFields";
import { MappingFields } from "./MappingFields";
import { Group, Link, Links, NameField, ProblemsOf, RemoveButton, Section } from "./parts";

const KINDS = [
  ["input", "Input"],
  ["variable", "Variable"],
  ["constant", "Constant"],
] as const;

const SourceFields = ({ source }: { source: SourceEntry }) => (
  <>
    <SelectField
      label="Kind"
      value={source.kind}
      options={KINDS}
      onChange={(kind) => edit((graph) => setKind(graph, source, kind))}
    />
    <SelectField
      label="Type"
      value={source.dtype}
      options={DTYPES}
      onChange={(dtype) => edit((graph) => setType(graph, source.name, dtype))}
    />
    <TextField
      label="Shape"
      placeholder="scalar"
      patient={source.data !== undefined}
      value={source.shape.join(", ")}
      parse={parseSizes}
      onCommit={(shape) => edit((graph) => setShape(graph, source, shape))}
    />
  </>
);

export function TensorSection({ name }: { name: string }) {
  const graph = useGraph();
  const source = findSource(graph, name);
  const inferred = useResults(({ validation }) => validation?.tensors.find((t) => t.name === name));
  const known = source ?? inferred;
  const producer = producerOf(graph, name);
  const consumers = consumersOf(graph, name).map((op) => op.name);
  const subject = { kind: "tensor", name } as const;

  return (
    <Section kind="Tensor" name={name} action={source && <RemoveButton subject={subject} />}>
      <ProblemsOf subject={subject} />
      <NameField subject={subject} />
      {source && <SourceFields source={source} />}
      <Facts
        of={{
          Type: !source && inferred?.dtype,
          Shape: !source && inferred && formatList(inferred.shape),
          Size: known && <Bytes count={elementCount(known.shape) * bytesPerElement(known.dtype)} />,
          "Made by": producer && <Link to={{ kind: "op", name: producer.name }} />,
          "Used by": consumers.length > 0 && <Links kind="op" names={consumers} />,
        }}
      />
      <CheckField
        label="Output"
        value={graph.outputs.includes(name)}
        onChange={(isOutput) => edit((before) => setIsOutput(before, name, isOutput))}
      />
      {known && (
        <Group title="Where it lives">
          <MappingFields tensor={name} shape={known.shape} />
        </Group>
      )}
      {source && (
        <Group title="What it holds">
          <DataFields tensor={source} />
        </Group>
      )}
    </Section>
  );
}
