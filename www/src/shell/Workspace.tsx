import { useState } from "react";
import { Button, Tab, TabList, TabPanel, Tabs } from "react-aria-components";
import { Group, Panel, Separator } from "react-resizable-panels";
import { ChipPane } from "../chip/ChipPane";
import { Inspector } from "../inspector/Inspector";
import { type PaneName, setView, useView } from "../state/view";
import { Icon } from "../ui/Icon";
import { useMediaQuery } from "../ui/useMediaQuery";
import { Editors } from "./Editors";
import { Reports } from "./Reports";

const Columns = () => (
  <Group orientation="horizontal">
    <Panel defaultSize="32%" minSize={240} collapsible>
      <Editors />
    </Panel>
    <Separator className="separator" aria-label="Resize the graph" />
    <Panel defaultSize="46%" minSize={400}>
      <Group orientation="vertical">
        <Panel defaultSize="38%" minSize={150} collapsible>
          <ChipPane />
        </Panel>
        <Separator className="separator" aria-label="Resize the chip" />
        <Panel defaultSize="62%" minSize={150} collapsible>
          <Reports />
        </Panel>
      </Group>
    </Panel>
    <Separator className="separator" aria-label="Resize the inspector" />
    <Panel defaultSize="22%" minSize={240} collapsible>
      <Inspector />
    </Panel>
  </Group>
);

function OneColumn() {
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
        <TabPanel id="graph">
          <Editors />
        </TabPanel>
        <TabPanel id="chip">
          <ChipPane />
        </TabPanel>
        <TabPanel id="report">
          <Reports />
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
        {inspecting && <Inspector />}
      </div>
    </>
  );
}

export function Workspace() {
  const narrow = useMediaQuery("(width < 900px)");
  return <main className="workspace">{narrow ? <OneColumn /> : <Columns />}</main>;
}
