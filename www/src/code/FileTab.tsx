import { json } from "@codemirror/lang-json";
import type { EditorView } from "@codemirror/view";
import { useEffect, useMemo, useRef } from "react";
import { Button } from "react-aria-components";
import type { Problem } from "tilescope";
import { subjectOf } from "../state/actions";
import { currentGraph, editAsGraph, useGraph } from "../state/document";
import { useFileDraft } from "../state/fileDraft";
import { run } from "../state/loop";
import { useResults } from "../state/results";
import { saveFile } from "../state/saveFile";
import { Icon } from "../ui/Icon";
import { Placeholder, TabContent } from "../ui/Pane";
import { Editor } from "./editor/Editor";
import {
  applyDraft,
  checkDraft,
  discardDraft,
  finishTyping,
  typeFile,
  useFileText,
  writeText,
} from "./fileEditing";
import { atPath } from "./jsonPlaces";
import { Notice, StatusLine } from "./parts";

const EXTENSIONS = json();
/** Each takes a walk through the text to place. */
const MOST_FAULTS = 20;

/** A problem that the compiler finds names its op or tensor, and no field of the file. */
function pathOf(problem: Problem): string | undefined {
  const { path } = problem.place;
  if (path !== undefined && /^(tensors|ops|outputs|mappings|session)\b/.test(path)) return path;
  if (problem.code === "invalid_option") return `session.${path ?? ""}`;
  const graph = currentGraph();
  const subject = subjectOf(problem, graph);
  if (!subject) return undefined;
  const list = subject.kind === "op" ? "ops" : "tensors";
  const at = graph[list].findIndex(({ name }) => name === subject.name);
  return at < 0 ? `mappings.${subject.name}` : `${list}[${at}]`;
}

export default function FileTab() {
  const graph = useGraph();
  const { draft, base } = useFileDraft();
  const { written, checked } = useFileText();
  const problems = useResults((results) => results.problems);
  const view = useRef<EditorView>(undefined);
  const isOwned = graph.ui.script !== undefined;
  const shown = draft ?? written;
  const isWaiting = draft !== undefined && checked?.draft === draft;
  const faults = useMemo(() => {
    if (draft) return checked?.draft === draft ? checked.faults.slice(0, MOST_FAULTS) : [];
    return (written ? problems : [])
      .slice(0, MOST_FAULTS)
      .map((problem) => ({ message: problem.message, locate: atPath(pathOf(problem)) }));
  }, [draft, checked, written, problems]);

  useEffect(() => void writeText(graph), [graph]);
  useEffect(() => void checkDraft(), []);

  const tools = (
    <>
      <Button className="button" onPress={saveFile}>
        <Icon name="download" />
        Download
      </Button>
      <div className="row cross-over">
        {isWaiting && faults.length === 0 && (
          <Button className="button" onPress={applyDraft}>
            Apply
          </Button>
        )}
        {draft && (
          <Button className="button quiet" onPress={discardDraft}>
            Discard changes
          </Button>
        )}
        {isOwned && (
          <Button className="button quiet" onPress={editAsGraph}>
            Edit as graph
          </Button>
        )}
      </div>
    </>
  );

  let status = "Changes apply as you type.";
  if (shown?.aside.size) status += " Values marked ‹not shown› are kept.";
  if (isOwned) status = "Read-only, as the script owns this graph.";
  if (draft) status = isWaiting ? "Not applied. The graph is as it was." : "Typing…";

  return (
    <TabContent title="File" tools={tools}>
      {draft && base !== graph && (
        <Notice title="The graph has changed since you typed this">
          Once this text is sound it replaces the graph. Discard it to see the graph as it is.
        </Notice>
      )}
      {shown ? (
        <Editor
          viewRef={view}
          label="Graph file"
          text={shown.text}
          isReadOnly={isOwned && !draft}
          extensions={EXTENSIONS}
          faults={faults}
          onChange={typeFile}
          onLeave={finishTyping}
          onRun={() => applyDraft().then(run)}
        />
      ) : (
        <Placeholder text="Writing the file…" />
      )}
      <StatusLine label="File status" viewRef={view} faults={faults}>
        {status}
      </StatusLine>
    </TabContent>
  );
}
