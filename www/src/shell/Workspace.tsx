import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { Group, Panel, Separator, usePanelRef } from "react-resizable-panels";
import { type PaneName, setView, useView } from "../state/view";
import { Icon, type IconName } from "../ui/Icon";
import { Collapsing, maximise, useMaximised } from "../ui/Pane";
import { useMediaQuery } from "../ui/useMediaQuery";

/** What the four panels hold. */
export type Panes = Record<PaneName | "inspector", ReactNode>;

/** What is left of a collapsed panel, in pixels. */
const RAIL = 30;

interface FoldingProps {
  name: string;
  icon: IconName;
  size: string;
  least: number;
  /** The panel opens whenever this changes. */
  summons?: number;
  children: ReactNode;
}

/** A panel that collapses to a rail with its name, by a drag or by its pane's button. */
function Folding({ name, icon, size, least, summons, children }: FoldingProps) {
  const panel = usePanelRef();
  const content = useRef<HTMLDivElement>(null);
  const rail = useRef<HTMLButtonElement>(null);
  const [collapsed, setCollapsed] = useState(false);
  useEffect(() => {
    if (summons) panel.current?.expand();
  }, [summons, panel]);

  /** The button that was pressed goes out of sight, so the focus moves to its opposite. */
  function fold(away: boolean) {
    panel.current?.[away ? "collapse" : "expand"]();
    setCollapsed(away);
    requestAnimationFrame(() =>
      (away ? rail.current : content.current?.querySelector("button"))?.focus(),
    );
  }

  return (
    <Panel
      panelRef={panel}
      defaultSize={size}
      minSize={least}
      collapsible
      collapsedSize={RAIL}
      onResize={({ inPixels }) => setCollapsed(inPixels < 2 * RAIL)}
    >
      {collapsed && (
        <Button
          ref={rail}
          className="rail"
          data-upright={icon === "foldLeft" || icon === "foldRight" || undefined}
          aria-label={`Expand ${name.toLowerCase()}`}
          onPress={() => fold(false)}
        >
          <Icon name={icon} />
          {name}
        </Button>
      )}
      <div ref={content} className="folding" hidden={collapsed}>
        <Collapsing value={{ icon, collapse: () => fold(true) }}>{children}</Collapsing>
      </div>
    </Panel>
  );
}

function Columns({ graph, chip, report, inspector }: Panes) {
  const revealed = useView((view) => view.revealed);
  useEffect(() => {
    if (revealed && useMaximised.getState().title !== "Reports") maximise(undefined);
  }, [revealed]);
  useEffect(() => () => maximise(undefined), []);
  return (
    <Group orientation="horizontal">
      <Folding name="Editors" icon="foldLeft" size="31%" least={220}>
        {graph}
      </Folding>
      <Separator className="separator" aria-label="Resize the graph" />
      <Panel defaultSize="47%" minSize={458}>
        <Group orientation="vertical">
          <Folding name="Chip" icon="foldUp" size="37%" least={170}>
            {chip}
          </Folding>
          <Separator className="separator" aria-label="Resize the chip" />
          <Folding name="Reports" icon="foldDown" size="63%" least={150} summons={revealed}>
            {report}
          </Folding>
        </Group>
      </Panel>
      <Separator className="separator" aria-label="Resize the inspector" />
      <Folding name="Inspector" icon="foldRight" size="22%" least={220}>
        {inspector}
      </Folding>
    </Group>
  );
}

function OneColumn(panes: Panes) {
  const pane = useView((view) => view.pane);
  const [inspecting, setInspecting] = useState(false);
  return (
    <>
      <Tabs
        className="tabs"
        selectedKey={pane}
        onSelectionChange={(key) => setView({ pane: key as PaneName })}
      >
        <TabList aria-label="Views">
          <Tab id="graph">Graph</Tab>
          <Tab id="chip">Chip</Tab>
          <Tab id="report">Report</Tab>
        </TabList>
        <TabPanel key={pane} id={pane}>
          {panes[pane]}
        </TabPanel>
      </Tabs>
      <div className="bottom-sheet" data-open={inspecting || undefined}>
        <Button
          className="button quiet"
          aria-expanded={inspecting}
          onPress={() => setInspecting(!inspecting)}
        >
          Inspector
          <Icon name={inspecting ? "down" : "up"} />
        </Button>
        {inspecting && panes.inspector}
      </div>
    </>
  );
}

export function Workspace({ panes, inert }: { panes: Panes; inert: boolean }) {
  const narrow = useMediaQuery("(width < 900px)");
  return (
    <main className="workspace" inert={inert} aria-busy={inert}>
      {narrow ? <OneColumn {...panes} /> : <Columns {...panes} />}
    </main>
  );
}
