import "./editor.css";
import { Compartment, EditorState, type Extension, Prec, Transaction } from "@codemirror/state";
import { EditorView, keymap, type ViewUpdate } from "@codemirror/view";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { type Fault, setFaults } from "./marks";
import { setup } from "./setup";

interface EditorProps {
  /** Is given the editor while it is on screen. */
  viewRef: RefObject<EditorView | undefined>;
  label: string;
  text: string;
  isReadOnly: boolean;
  /** Read once. */
  extensions: Extension;
  faults: Fault[];
  onChange: (text: string) => void;
  /** The focus has left, or the editor is going. */
  onLeave: () => void;
  onRun: () => void;
  /** The user typed in text that is read-only. */
  onRefusal?: () => void;
}

/** Replaces only what differs, so that the cursor and the scrolling stay. */
function changeBetween(before: string, after: string) {
  const shared = Math.min(before.length, after.length);
  let from = 0;
  while (from < shared && before[from] === after[from]) from++;
  let tail = 0;
  while (tail < shared - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}

const readOnly = new Compartment();

export function Editor(props: EditorProps) {
  const { viewRef, text, isReadOnly, faults } = props;
  const parent = useRef<HTMLDivElement>(null);
  const latest = useEffectEvent(() => props);

  useLayoutEffect(() => {
    function onUpdate({ docChanged, transactions, state }: ViewUpdate) {
      const isTyping =
        docChanged && !transactions.some((one) => one.annotation(Transaction.remote));
      if (isTyping) latest().onChange(state.doc.toString());
    }
    function run() {
      latest().onRun();
      return true;
    }
    const view = new EditorView({
      parent: parent.current as HTMLElement,
      doc: latest().text,
      extensions: [
        setup,
        latest().extensions,
        readOnly.of([]),
        Prec.high(keymap.of([{ key: "Mod-Enter", run }])),
        EditorView.contentAttributes.of({ "aria-label": latest().label, tabindex: "0" }),
        EditorView.updateListener.of(onUpdate),
        EditorView.domEventObservers({
          blur: () => latest().onLeave(),
          beforeinput: (_, { state }) => state.readOnly && latest().onRefusal?.(),
        }),
      ],
    });
    viewRef.current = view;
    const { onLeave } = latest();
    addEventListener("pagehide", onLeave);
    return () => {
      removeEventListener("pagehide", onLeave);
      viewRef.current = undefined;
      view.destroy();
      onLeave();
    };
  }, [viewRef]);

  useLayoutEffect(() => {
    const view = viewRef.current;
    const [before, after] = [view?.state.doc.toString() ?? "", text.replace(/\r\n?/g, "\n")];
    if (before === after) return;
    view?.dispatch({
      changes: changeBetween(before, after),
      annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
    });
  }, [viewRef, text]);

  useEffect(() => {
    const effects = readOnly.reconfigure(EditorState.readOnly.of(isReadOnly));
    viewRef.current?.dispatch({ effects });
  }, [viewRef, isReadOnly]);

  useEffect(() => {
    viewRef.current?.dispatch({ effects: setFaults.of(faults) });
  }, [viewRef, faults]);

  return <div ref={parent} className="editor" data-read-only={isReadOnly || undefined} />;
}

export function goTo(view: EditorView | undefined, { locate }: Fault) {
  const span = view && locate(view.state);
  if (!span) return;
  const effects = EditorView.scrollIntoView(span.from, { y: "center" });
  view.dispatch({ selection: { anchor: span.from }, effects });
  view.focus();
}
