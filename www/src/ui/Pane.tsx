import { createContext, type ReactNode, use } from "react";
import { Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { create } from "zustand";
import { IconButton } from "./buttons";
import type { IconName } from "./Icon";

interface PaneProps {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}

/** The title of the pane that covers the workspace, if one does. */
export const useMaximised = create<{ title?: string }>(() => ({}));
export const maximise = (title: string | undefined) => useMaximised.setState({ title });

/** How to fold away the panel that a pane is in, if it can be. */
export const Collapsing = createContext<{ icon: IconName; collapse: () => void } | undefined>(
  undefined,
);

function useFraming(title: string) {
  const maximised = useMaximised((state) => state.title === title);
  const collapsing = use(Collapsing);
  const name = title.toLowerCase();
  const button = (
    <span className="pane-maximise button-group">
      {collapsing && !maximised && (
        <IconButton
          icon={collapsing.icon}
          label={`Collapse ${name}`}
          onPress={collapsing.collapse}
        />
      )}
      <IconButton
        icon={maximised ? "restore" : "maximise"}
        label={`${maximised ? "Restore" : "Maximise"} ${name}`}
        onPress={() => maximise(maximised ? undefined : title)}
      />
    </span>
  );
  return { maximised: maximised || undefined, button };
}

/** A titled region of the workspace, which can grow to cover it. */
export function Pane({ title, tools, children }: PaneProps) {
  const { maximised, button } = useFraming(title);
  return (
    <section className="pane" aria-label={title} data-maximised={maximised}>
      <header>
        <h2>{title}</h2>
        {tools}
        {button}
      </header>
      {children}
    </section>
  );
}

interface TabbedPaneProps<Key extends string> {
  title: string;
  tabs: Record<Key, string>;
  selected: Key;
  onSelect: (key: Key) => void;
  /** The content of the selected tab. */
  children: ReactNode;
}

/** A pane whose header is a row of tabs. */
export function TabbedPane<Key extends string>(props: TabbedPaneProps<Key>) {
  const { title, tabs, selected, onSelect, children } = props;
  const { maximised, button } = useFraming(title);
  return (
    <Tabs
      className="pane tabbed"
      data-maximised={maximised}
      selectedKey={selected}
      onSelectionChange={(key) => onSelect(key as Key)}
    >
      <header>
        <TabList aria-label={title}>
          {Object.entries<string>(tabs).map(([key, text]) => (
            <Tab key={key} id={key}>
              {text}
            </Tab>
          ))}
        </TabList>
        {button}
      </header>
      <TabPanel key={selected} id={selected}>
        {children}
      </TabPanel>
    </Tabs>
  );
}

/** What a tab of a `TabbedPane` shows, under a row of its own tools. */
export const TabContent = ({ title, tools, children }: PaneProps) => (
  <section className="pane" aria-label={title}>
    {tools && <header>{tools}</header>}
    {children}
  </section>
);

/** Says why a view has nothing to draw, and offers what would change that. */
export const Placeholder = ({ text, children }: { text: ReactNode; children?: ReactNode }) => (
  <div className="placeholder">
    <p>{text}</p>
    {children && <div className="row">{children}</div>}
  </div>
);
