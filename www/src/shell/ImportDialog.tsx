import { type SubmitEvent, useState } from "react";
import { Button, Dialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import type { HostTensorLike, LoadOptions } from "tilescope";
import { asProblem } from "../engine/failure";
import { bytesOf } from "../lib/bytes";
import { formatList } from "../lib/format";
import { parseIntegers, parseSizes } from "../lib/parse";
import { openWith, type Questions, useQuestions } from "../state/opening";

const close = () => useQuestions.setState({ questions: undefined });

function answerFor<T>(name: string, form: FormData, parse: (text: string) => T): T {
  try {
    return parse(String(form.get(`input ${name}`)));
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`);
  }
}

async function optionsFrom(
  form: FormData,
  { inputs, missingFiles, externalData }: Questions,
): Promise<LoadOptions> {
  const shapes = inputs
    .filter((input) => !input.decidesShape)
    .map(({ name }) => [name, answerFor(name, form, parseSizes)]);
  const constants = inputs
    .filter((input) => input.decidesShape)
    .map(({ name, dtype, shape }): [string, HostTensorLike] => {
      const data = answerFor(name, form, parseIntegers);
      return [name, { dtype, shape: shape.length === 0 ? [] : [data.length], data }];
    });
  const files = await Promise.all(
    missingFiles.map(async (name) => [name, await bytesOf(form.get(`file ${name}`) as File)]),
  );
  return {
    shapes: Object.fromEntries(shapes),
    constants: Object.fromEntries(constants),
    externalData: { ...externalData, ...Object.fromEntries(files) },
  };
}

function ImportForm({ questions }: { questions: Questions }) {
  const [error, setError] = useState<string>();
  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    try {
      await openWith(
        questions.file,
        await optionsFrom(new FormData(event.currentTarget), questions),
      );
      close();
    } catch (refusal) {
      setError(asProblem(refusal).message);
    }
  }
  return (
    <form onSubmit={submit}>
      <Heading slot="title">Open {questions.file.name}</Heading>
      <p className="muted">
        A tile program has fixed shapes and weights. The model leaves these open.
      </p>
      {questions.inputs.map(({ name, shape, decidesShape }) => (
        <label key={name}>
          <span>
            {decidesShape ? "Values" : "Shape"} of <b>{name}</b>{" "}
            <span className="muted">{formatList(shape)}</span>
          </span>
          <input
            name={`input ${name}`}
            required
            defaultValue={
              decidesShape
                ? ""
                : shape.map((size) => (typeof size === "string" ? 1 : size)).join(", ")
            }
          />
        </label>
      ))}
      {questions.missingFiles.map((name) => (
        <label key={name}>
          <span>
            The file <b>{name}</b>
          </span>
          <input name={`file ${name}`} type="file" required />
        </label>
      ))}
      {error && (
        <p className="problem boxed" role="alert">
          {error}
        </p>
      )}
      <div className="row end">
        <Button className="button" onPress={close}>
          Cancel
        </Button>
        <Button className="button primary" type="submit">
          Open
        </Button>
      </div>
    </form>
  );
}

/** Asks for a model's symbolic sizes and external data. */
export function ImportDialog() {
  const questions = useQuestions((state) => state.questions);
  return (
    <ModalOverlay className="scrim" isOpen={!!questions} onOpenChange={close}>
      <Modal className="popover">
        <Dialog className="sheet import">
          {questions && <ImportForm questions={questions} />}
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
