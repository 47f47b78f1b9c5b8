import { type ReactNode, useState } from "react";
import { IconButton } from "./buttons";

interface PaneProps {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}

/** A titled region of the workspace, which can grow to cover it. */
export function Pane({ title, tools, children }: PaneProps) {
  const [maximised, setMaximised] = useState(false);
  return (
    <section className="pane" aria-label={title} data-maximised={maximised || undefined}>
      <header>
        <h2>{title}</h2>
        {tools}
        <span className="pane-maximise">
          <IconButton
            icon={maximised ? "restore" : "maximise"}
            label={`${maximised ? "Restore" : "Maximise"} ${title.toLowerCase()}`}
            onPress={() => setMaximised(!maximised)}
          />
        </span>
      </header>
      {children}
    </section>
  );
}

/** Says why a view has nothing to draw, and offers what would change that. */
export const Placeholder = ({ text, children }: { text: ReactNode; children?: ReactNode }) => (
  <div className="placeholder">
    <p>{text}</p>
    {children && <div className="row">{children}</div>}
  </div>
);
