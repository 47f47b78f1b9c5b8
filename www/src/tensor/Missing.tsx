// Why a mode has nothing to draw, and what would change that.

import { useEffect } from "react";
import { Button } from "react-aria-components";
import { measurePrecision, watchTensor } from "../state/loop";
import { hasValues, useCompiled, useResults } from "../state/results";
import { setView } from "../state/view";
import { Placeholder } from "../ui/Pane";

/** A large graph's run keeps few tensors, so this runs it again for another. */
export function NoValues({ name, ofErrors }: { name: string; ofErrors: boolean }) {
  const running = useResults(({ work }) => work !== undefined);
  const runProblem = useResults((results) => results.runProblem);
  const ran = useResults(
    ({ finished, valuesLost, outOfDate }) => finished !== undefined && !valuesLost && !outOfDate,
  );
  const kept = useResults((results) => hasValues(results, name));
  const precision = useResults(({ finished }) => finished?.precision);
  const fits = useCompiled()?.profile.fits;

  const reruns = ran && !kept && !running && !runProblem;
  useEffect(() => void (reruns && watchTensor(name)), [reruns, name]);

  if (kept && ofErrors && precision && !precision.compared) {
    return (
      <Placeholder text={precision.notice ?? "There is no float64 run to compare with."}>
        <Button className="button" onPress={() => setView({ mode: "values" })}>
          Show the values
        </Button>
      </Placeholder>
    );
  }
  if (kept && ofErrors && !precision && !running) {
    return (
      <Placeholder text="Errors come from a second run, in float64.">
        <Button className="button" onPress={measurePrecision}>
          Check precision
        </Button>
      </Placeholder>
    );
  }
  if (running || reruns || kept) return <Placeholder text={`Computing ${name}…`} />;
  if (runProblem) return <Placeholder text={runProblem.message} />;
  const text = fits
    ? `${ofErrors ? "Errors" : "Values"} come from a run.`
    : "A real chip could not run this graph, but the simulator can.";
  return (
    <Placeholder text={text}>
      <Button className="button" onPress={() => watchTensor(name)}>
        Compute {name}
      </Button>
    </Placeholder>
  );
}
