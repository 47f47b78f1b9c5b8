import { setFolded, setIsOutput, setKind, setShape, setType } from "../document/edits";
import {
  bodyOf,
  consumersOf,
  findFed,
  findSource,
  foldableWeights,
  mappingOf,
  producerOf,
} from "../document/queries";
import { DTYPES, type SourceEntry } from "../document/types";
import { formatList, plural } from "../lib/format";
import { describeIpus, ipuOf } from "../lib/machine";
import { parseSizes } from "../lib/parse";
import { bytesPerElement, elementCount } from "../lib/shape";
import { changeSource, isDerived, isInserted } from "../state/actions";
import { editGraph, useGraph, useWholeGraph } from "../state/document";
import { useCompiled, useConvertedTensors, useResults } from "../state/results";
import { useInspect } from "../state/useAnswer";
import { Bytes, Facts } from "../ui/data";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { DataFields } from "./DataFields";
import { MappingFields } from "./MappingFields";
import { PrecisionNote } from "./PrecisionNote";
import {
  DerivedNote,
  Group,
  Link,
  Links,
  NameField,
  ProblemsOf,
  RemoveButton,
  Section,
} from "./parts";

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
      onChange={(kind) => changeSource(source, (graph, entry) => setKind(graph, entry, kind))}
    />
    <SelectField
      label="Type"
      value={source.dtype}
      options={DTYPES}
      onChange={(dtype) => changeSource(source, (graph, { name }) => setType(graph, name, dtype))}
    />
    <TextField
      label="Shape"
      placeholder="scalar"
      patient={source.data !== undefined}
      value={source.shape.join(", ")}
      parse={parseSizes}
      onCommit={(shape) => editGraph((graph) => setShape(graph, source, shape))}
    />
  </>
);

function FoldField({ name }: { name: string }) {
  const forward = useGraph();
  if (!foldableWeights(forward).has(name)) return null;
  return (
    <CheckField
      label="Folded"
      value={!forward.ui.unfolded?.includes(name)}
      onChange={(folded) => editGraph((graph) => setFolded(graph, [name], folded))}
    />
  );
}

export function TensorSection({ name }: { name: string }) {
  const graph = useWholeGraph();
  const subject = { kind: "tensor", name } as const;
  const derived = isDerived(subject);
  const source = findSource(graph, name);
  const editable = derived ? undefined : source;
  const inferred = useResults(({ validation }) => validation?.tensors.find((t) => t.name === name));
  const converted = useConvertedTensors()?.find((tensor) => tensor.name === name);
  const compiled = useCompiled();
  const copied = isInserted(subject) ? compiled?.tensors.find((t) => t.name === name) : undefined;
  const known = converted ?? source ?? inferred ?? copied;
  const { answer } = useInspect(known && { kind: "tensor", tensor: name });
  const tooLarge = useResults(
    ({ problems }) =>
      source?.dtype === "float16" &&
      problems.some(
        ({ code, place }) => code === "type_mismatch" && place.tensor === name && !place.op,
      ),
  );
  const target = compiled?.profile.target;
  const holders = Array.from(answer?.elements.keys() ?? []).filter(
    (tile) => answer?.elements[tile],
  );
  const ipus =
    target && target.ipus > 1 ? [...new Set(holders.map((tile) => ipuOf(target, tile)))] : [];
  const body = bodyOf(graph, subject);
  const producer = producerOf(graph, name);
  const consumers = consumersOf(graph, name).map((op) => op.name);

  return (
    <Section kind="Tensor" name={name} action={editable && <RemoveButton subject={subject} />}>
      {derived && <DerivedNote subject={subject} />}
      <ProblemsOf subject={subject} />
      <PrecisionNote subject={subject} from={tooLarge ? name : undefined} />
      {!derived && <NameField subject={subject} />}
      {editable && <SourceFields source={editable} />}
      <Facts
        of={{
          Type: !editable && known?.dtype,
          "Runs as": editable && known?.dtype !== editable.dtype && known?.dtype,
          Shape: !editable && known && formatList(known.shape),
          Size: known && (
            <>
              <Bytes count={elementCount(known.shape) * bytesPerElement(known.dtype)} />
              {answer && ` on ${plural(answer.tilesUsed, "tile")}`}
            </>
          ),
          On: ipus.length > 0 && describeIpus(ipus),
          Memory:
            answer?.writtenAt !== undefined &&
            !answer.live &&
            answer.bytes > 0 &&
            "none: a fused step uses it at once",
          "Made by": producer && <Link to={{ kind: "op", name: producer.name }} />,
          "Used by": consumers.length > 0 && <Links kind="op" names={consumers} />,
        }}
      />
      {!derived && (
        <CheckField
          label="Output"
          value={body?.outputs.includes(name) ?? false}
          onChange={(isOutput) => editGraph((before) => setIsOutput(before, name, isOutput))}
        />
      )}
      <FoldField name={name} />
      {!isInserted(subject) && (known || mappingOf(graph, name)) && (
        <Group title="Where it lives">
          <MappingFields
            tensor={name}
            shape={known?.shape ?? []}
            layout={answer?.layout}
            holder={holders[0]}
          />
        </Group>
      )}
      {source && findFed(graph, name) && <DataFields tensor={source} />}
    </Section>
  );
}
