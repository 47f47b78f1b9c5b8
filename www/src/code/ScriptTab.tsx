import type { EditorView } from "@codemirror/view";
import { useEffect, useMemo, useRef, useState } from "react";
import { Button } from "react-aria-components";
import { allOps } from "../document/bodies";
import type { GraphDocument } from "../document/types";
import { withoutLargeData } from "../document/weights";
import { engine, type Reply } from "../engine/client";
import type { LineLink } from "../engine/code/writer";
import { asProblem } from "../engine/failure";
import { plural } from "../lib/format";
import { subjectOf } from "../state/actions";
import { useApproved } from "../state/approval";
import { currentGraph, editAsGraph, useDocument, useGraph } from "../state/document";
import { run as runGraph } from "../state/loop";
import { useResults } from "../state/results";
import { useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { Placeholder, TabContent } from "../ui/Pane";
import { scriptSupport } from "./completion";
import { Editor } from "./editor/Editor";
import { leadsSelection, useLineLinks } from "./editor/following";
import { atLine, type Fault, isSame } from "./editor/marks";
import { Notice, StatusLine } from "./parts";
import { lineIn } from "./sandbox/messages";
import {
  approveAndRun,
  exportAsCode,
  finishTyping,
  rerunScript,
  type ScriptRun,
  stopScript,
  typeScript,
  useScripting,
} from "./scripting";

const EXTENSIONS = [scriptSupport, leadsSelection];

/** The last answer stays until the next arrives. */
function useGraphAsCode(graph: GraphDocument) {
  const [code, setCode] = useState<Partial<Reply<"codeOf">> & { failure?: string }>({});
  useEffect(() => {
    if (graph.ui.script !== undefined) return;
    let isWanted = true;
    engine("codeOf", withoutLargeData(graph))
      .catch((error) => ({ failure: asProblem(error).message }))
      .then((answer) => isWanted && setCode(answer));
    return () => {
      isWanted = false;
    };
  }, [graph]);
  return code;
}

function useScriptLinks(graph: GraphDocument): LineLink[] {
  const { scriptLines } = graph.ui;
  return useMemo(
    () => [
      ...Object.entries(scriptLines ?? {}).map(([name, line]) => ({
        line,
        subject: { kind: "tensor" as const, name },
      })),
      ...allOps(graph).flatMap(({ name, source }) => {
        const line = lineIn(source);
        return line === undefined ? [] : [{ line, subject: { kind: "op" as const, name } }];
      }),
    ],
    [graph, scriptLines],
  );
}

/** The script's own error, or else the engine's problems with the graph that it built. */
function useFaults(fault: ScriptRun["fault"], links: LineLink[] | undefined): Fault[] {
  const problems = useResults((results) => results.problems);
  return useMemo(() => {
    if (fault) return [{ message: fault.message, locate: atLine(fault.line, fault.column) }];
    return problems.map((problem) => {
      const subject = subjectOf(problem, currentGraph());
      const link = links?.find((one) => isSame(one.subject, subject));
      return { message: problem.message, locate: atLine(link?.line) };
    });
  }, [fault, problems, links]);
}

function statusOf(graph: GraphDocument, run: ScriptRun | undefined, isApproved: boolean): string {
  if (graph.ui.script === undefined) return "Put the cursor on a line to select its op.";
  if (!isApproved) return "Not run.";
  if (!run) return "Runs as you type. Ctrl+Space completes.";
  return {
    running: "Running…",
    built: `Built ${plural(graph.ops.length, "op")}.`,
    stopped: "Stopped. The graph is as it was.",
    failed: "The graph is as it was.",
  }[run.state];
}

const Console = ({ logs }: Pick<ScriptRun, "logs">) => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
  <div className="console" role="log" aria-label="Console" tabIndex={0}>
    {logs.map(({ level, text }, at) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: lines are only ever added at the end
      <p key={at} data-level={level}>
        {text}
      </p>
    ))}
  </div>
);

function Script() {
  const graph = useGraph();
  const { script } = graph.ui;
  const isOwner = script !== undefined;
  const isApproved = useApproved(({ scripts }) => isOwner && scripts.includes(script));
  const typed = useScripting((state) => state.typed);
  const run = useScripting(({ run }) => (run?.script === script ? run : undefined));
  const isFaulty = useResults(({ problems }) => problems.length > 0);
  const code = useGraphAsCode(graph);
  const scriptLinks = useScriptLinks(graph);
  const links = isOwner ? scriptLinks : code.links;
  const faults = useFaults(run?.fault, links);
  const view = useRef<EditorView>(undefined);
  const [isRefusing, setRefusing] = useState(false);
  const text = typed ?? script ?? code.text;
  const isBuilt = typed === undefined && (!run || run.state === "built");
  useLineLinks(view, links, isBuilt ? text : undefined);
  if (isOwner && isRefusing) setRefusing(false);

  const isEmpty = useDocument(({ graph }) => graph.tensors.length + graph.ops.length === 0);
  const tools = isOwner ? (
    <>
      <div className="row">
        <Button className={isApproved ? "button" : "button primary"} onPress={approveAndRun}>
          <Icon name="play" />
          Run script
        </Button>
        <Button className="button" isDisabled={run?.state !== "running"} onPress={stopScript}>
          <Icon name="stop" />
          Stop
        </Button>
      </div>
      <Button className="button quiet cross-over" onPress={editAsGraph}>
        Edit as graph
      </Button>
    </>
  ) : (
    <>
      <Button
        className={isRefusing ? "button primary" : "button"}
        isDisabled={isFaulty}
        onPress={() => exportAsCode().then(() => view.current?.focus())}
      >
        <Icon name="code" />
        {isEmpty ? "Write a script" : "Export as code"}
      </Button>
      <span className="readout">
        {isFaulty ? "Mend the graph first" : !isEmpty && "to edit it as a script"}
      </span>
    </>
  );

  return (
    <TabContent title="JavaScript" tools={tools}>
      {isOwner && !isApproved && (
        <Notice title="This script came from outside, and has not run">
          Read it, then choose Run script. It runs apart from your saved work and the network.
        </Notice>
      )}
      {isRefusing && (
        <Notice title="This code only shows the graph">
          Choose {isEmpty ? "Write a script" : "Export as code"} to make it a script that you can
          change.
        </Notice>
      )}
      {text === undefined ? (
        <Placeholder text={code.failure ?? "Writing the code…"} />
      ) : (
        <Editor
          viewRef={view}
          label="Script"
          text={text}
          isReadOnly={!isOwner}
          extensions={EXTENSIONS}
          faults={faults}
          onChange={typeScript}
          onLeave={finishTyping}
          onRun={() => rerunScript().then(runGraph)}
          onRefusal={() => setRefusing(true)}
        />
      )}
      {run && run.logs.length > 0 && <Console logs={run.logs} />}
      <StatusLine label="Script status" viewRef={view} faults={faults}>
        {statusOf(graph, run, isApproved)}
      </StatusLine>
    </TabContent>
  );
}

/** Another document starts with another history of typing. */
export default function ScriptTab() {
  return <Script key={useView((view) => view.opened)} />;
}
