import { Button } from "react-aria-components";
import { fileName } from "../lib/download";
import { formatBytes } from "../lib/format";
import { measurePrecision } from "../state/loop";
import { isTooLarge, useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import { Placeholder } from "../ui/Pane";

/** Why there are no figures, and what would give some. */
export function NotRun() {
  const compiled = useResults((results) => results.compiled);
  const runProblem = useResults((results) => results.runProblem);
  const busy = useResults(({ work }) => work !== undefined);
  const ran = useResults(({ finished }) => finished !== undefined);
  if (busy) return <Placeholder text="Running the graph…" />;
  if (!compiled) return <Placeholder text="There are no figures until a graph compiles." />;
  if (isTooLarge(compiled)) {
    const { bytes, limitBytes } = compiled.footprint;
    const text = (
      <>
        <b>Too large to run in the browser.</b> A run needs {formatBytes(bytes)}, and the simulator
        can have {formatBytes(limitBytes)}. Memory, mappings and cycles need no run, here or from
        the command line:
        <code className="command">
          npx tilescope compile {fileName(compiled.graph.ui.title, "json")}
        </code>
      </>
    );
    return (
      <Placeholder text={text}>
        <Button className="button" onPress={saveFile}>
          Download the graph
        </Button>
      </Placeholder>
    );
  }
  const need = ran
    ? "Errors come from a second run, in float64. For a graph this large it waits to be asked for."
    : "Overflows and errors need a run.";
  return (
    <Placeholder text={runProblem?.message ?? need}>
      <Button className="button" onPress={measurePrecision}>
        Check precision
      </Button>
    </Placeholder>
  );
}
