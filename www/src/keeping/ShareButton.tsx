import "./keeping.css";
import { useEffect, useId, useState } from "react";
import { Button, DialogTrigger, Popover } from "react-aria-components";
import { create } from "zustand";
import { asProblem } from "../engine/failure";
import { LONGEST_WRITTEN_LINK } from "../engine/limits";
import { formatCount } from "../lib/format";
import { useDocument } from "../state/document";
import { type Link, makeLink, someNames } from "../state/links";
import { saveFile } from "../state/saveFile";
import { useView } from "../state/view";
import { Icon } from "../ui/Icon";

const useSharing = create(() => ({ isOpen: false }));
export const setSharing = (isOpen: boolean) => useSharing.setState({ isOpen });

const SaveButton = () => (
  <Button className="button" onPress={saveFile}>
    <Icon name="download" />
    Save as a file
  </Button>
);

function CopyField({ address }: { address: string }) {
  const [outcome, setOutcome] = useState<"copied" | "refused">();
  async function copy() {
    try {
      await navigator.clipboard.writeText(address);
      setOutcome("copied");
    } catch {
      setOutcome("refused");
    }
  }
  return (
    <div>
      <div className="row">
        <input aria-label="Link" readOnly value={address} onFocus={(e) => e.target.select()} />
        <Button className="button primary copy" autoFocus onPress={copy}>
          <Icon name={outcome === "copied" ? "check" : "copy"} />
          Copy link
        </Button>
      </div>
      <p className="field-help" role="status">
        {outcome === "copied" && "Copied."}
        {outcome === "refused" && "This browser keeps the clipboard shut. Copy it from the field."}
        {outcome === undefined && `${formatCount(address.length)} characters`}
      </p>
    </div>
  );
}

function LinkDetails({ link: { address, leftOut, files, weights } }: { link: Link }) {
  const hasScript = useDocument(({ graph }) => graph.ui.script !== undefined);
  if (address === undefined) {
    return (
      <>
        <p className="left-out">
          <b>This graph is too long for a link</b>A link holds {formatCount(LONGEST_WRITTEN_LINK)}{" "}
          characters, even without weights. Send the file instead.
        </p>
        <SaveButton />
      </>
    );
  }
  const isWhole = leftOut.length + files.length + weights.length === 0;
  return (
    <>
      <CopyField address={address} />
      <p className="muted">
        The link itself holds the graph, settings, seeds, view and selection. Nothing is uploaded.
        {hasScript && " It holds the script too, which runs only after its reader clicks."}
        {isWhole && " Large weights and data from files are always left out; this graph has none."}
      </p>
      {!isWhole && (
        <>
          <p className="left-out">
            <b>Left out: large weights and data from files</b>
            {weights.length > 0 &&
              "The link has the model without its weights, so its reader sees memory, mappings and cycles, and cannot run it. "}
            {leftOut.length > 0 &&
              `The link has no values for ${someNames(leftOut)}. Memory, mappings and cycles will be the same, but results will differ. `}
            {files.length > 0 && `The script will lack ${someNames(files)}.`}
          </p>
          <SaveButton />
        </>
      )}
    </>
  );
}

function Sharing() {
  const [{ link, failure }, setMade] = useState<{ link?: Link; failure?: string }>({});
  useEffect(() => {
    makeLink().then(
      (link) => setMade({ link }),
      (error) => setMade({ failure: asProblem(error).message }),
    );
  }, []);
  if (link) return <LinkDetails link={link} />;
  if (failure === undefined) return <p className="muted">Making the link…</p>;
  return (
    <>
      <p className="problem boxed">Could not make a link. {failure}</p>
      <SaveButton />
    </>
  );
}

export function ShareButton() {
  const isOpen = useSharing((state) => state.isOpen);
  const opened = useView((view) => view.opened);
  const heading = useId();
  // The popover is itself the dialog, so that its hidden Dismiss buttons lie inside one.
  return (
    <DialogTrigger isOpen={isOpen} onOpenChange={setSharing}>
      <Button className="button quiet">Share</Button>
      <Popover className="popover" placement="bottom end" aria-labelledby={heading}>
        <div className="sheet sharing">
          <h2 id={heading}>Share this view</h2>
          <Sharing key={opened} />
        </div>
      </Popover>
    </DialogTrigger>
  );
}
