import { type SubmitEvent, useState } from "react";
import { Button, Dialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import type { HostTensorLike } from "tilescope";
import type { OpenOptions } from "../document/imported";
import { asProblem } from "../engine/failure";
import { formatList } from "../lib/format";
import { fieldText, parseIntegers, parseSizes } from "../lib/parse";
import { cancel } from "../state/loop";
import { openWith, type Questions, useQuestions } from "../state/opening";
import { useResults } from "../state/results";
import { Refusal } from "../ui/Refusal";

const close = () => useQuestions.setState({ questions: undefined });

function abandon() {
  if (useResults.getState().opening) void cancel();
  close();
}

function answerFor<T>(name: string, form: FormData, parse: (text: string) => T): T {
  try {
    return parse(String(form.get(`input ${name}`)));
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`);
  }
}

function optionsFrom(form: FormData, { inputs, missingFiles, files }: Questions): OpenOptions {
  const shapes = inputs
    .filter((input) => !input.decidesShape)
    .map(({ name }) => [name, answerFor(name, form, parseSizes)]);
  const constants = inputs
    .filter((input) => input.decidesShape)
    .map(({ name, dtype, shape }): [string, HostTensorLike] => {
      const data = answerFor(name, form, parseIntegers);
      return [name, { dtype, shape: shape.length === 0 ? [] : [data.length], data }];
    });
  const chosen = missingFiles
    .map((name) => [name, form.get(`file ${name}`) as File] as const)
    .filter(([, file]) => file.name !== "");
  return {
    shapes: Object.fromEntries(shapes),
    constants: Object.fromEntries(constants),
    files: { ...files, ...Object.fromEntries(chosen) },
  };
}

function sizesIn(text: string): number[] {
  try {
    return parseSizes(text);
  } catch {
    return [];
  }
}

/** A first guess, from the names that exporters give. */
function usualSize(symbol: string): number {
  if (/seq|token/i.test(symbol)) return 128;
  return /height|width/i.test(symbol) ? 224 : 1;
}

/** A size that is typed for a symbol carries over to the other shapes, until they are typed in. */
function InputFields({ inputs, suggested: given = new Map() }: Questions) {
  const [typed, setTyped] = useState(
    new Map<string, string>(
      inputs.flatMap(({ name, decidesShape }) =>
        given.has(name) && !decidesShape ? [[name, fieldText(given.get(name))]] : [],
      ),
    ),
  );
  const symbols = new Map(
    inputs.flatMap(({ name, shape, decidesShape }) => {
      const sizes = decidesShape ? [] : sizesIn(typed.get(name) ?? "");
      return sizes.length === shape.length ? shape.map((symbol, at) => [symbol, sizes[at]]) : [];
    }),
  );
  symbols.delete("?");
  const suggested = (size: string | number) =>
    typeof size === "string" ? (symbols.get(size) ?? usualSize(size)) : size;
  return inputs.map(({ name, shape, decidesShape }) => (
    <label key={name}>
      <span>
        {decidesShape ? "Values" : "Shape"} of <b>{name}</b>{" "}
        <span className="muted">{formatList(shape)}</span>
      </span>
      <input
        name={`input ${name}`}
        required
        value={typed.get(name) ?? (decidesShape ? "" : shape.map(suggested).join(", "))}
        onChange={({ target }) => setTyped(new Map(typed).set(name, target.value))}
      />
    </label>
  ));
}

function ImportForm({ questions }: { questions: Questions }) {
  const [error, setError] = useState<string>();
  const [isReading, setReading] = useState(false);
  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    if (isReading) return;
    setReading(true);
    try {
      await openWith(
        questions.file,
        optionsFrom(new FormData(event.currentTarget), questions),
        questions.inputs,
      );
      close();
    } catch (refusal) {
      setError(asProblem(refusal).message);
    }
    setReading(false);
  }
  return (
    <form onSubmit={submit}>
      <Heading slot="title">Open {questions.file.name}</Heading>
      <p className="muted">
        A tile program has fixed shapes and weights. The model leaves these open.
      </p>
      <InputFields {...questions} />
      {questions.missingFiles.map((name) => (
        <label key={name}>
          <span>
            The file <b>{name}</b>
          </span>
          <input name={`file ${name}`} type="file" />
        </label>
      ))}
      {questions.missingFiles.length > 0 && (
        <p className="muted">
          Without its weights a model still gives memory, mappings and cycles, but cannot run.
        </p>
      )}
      <Refusal message={error} />
      <div className="row end">
        <Button className="button" onPress={abandon}>
          Cancel
        </Button>
        <Button className="button primary" type="submit">
          {isReading ? "Opening…" : "Open"}
        </Button>
      </div>
    </form>
  );
}

/** Asks for a model's symbolic sizes and external data. */
export function ImportDialog() {
  const questions = useQuestions((state) => state.questions);
  return (
    <ModalOverlay className="scrim" isOpen={!!questions} onOpenChange={abandon}>
      <Modal className="popover">
        <Dialog className="sheet import">
          {questions && <ImportForm questions={questions} />}
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
