import "./nodes.css";
import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useState } from "react";
import { Button, MenuTrigger, Popover } from "react-aria-components";
import { addSource } from "../state/actions";
import { useDocument } from "../state/document";
import { useResults } from "../state/results";
import { Icon } from "../ui/Icon";
import { Placeholder, TabContent } from "../ui/Pane";
import { Canvas } from "./Canvas";
import { Caption } from "./Caption";
import { focusPart } from "./cursor";
import { Trail } from "./FoldTools";
import type { Request } from "./keys";
import { AddPalette, WirePalette } from "./Palette";
import { Problems } from "./Problems";
import { PaintContext, usePaintedFigures } from "./paint";
import { ColourField, GradientsSwitch, Key } from "./Tools";

/** `otherStarts` are the controls, besides adding an input, that an empty graph offers. */
export function GraphPane({ otherStarts }: { otherStarts: ReactNode }) {
  const empty = useDocument(({ graph }) => graph.tensors.length + graph.ops.length === 0);
  const outOfDate = useResults((results) => results.outOfDate);
  const paint = usePaintedFigures();
  const [request, setRequest] = useState<Request>();

  const tools = (
    <div className="graph-tools">
      <MenuTrigger
        isOpen={!!request}
        onOpenChange={(open) => setRequest(open ? { to: "add" } : undefined)}
      >
        <Button className="button">
          <Icon name="plus" />
          Add op
        </Button>
        <Popover className="popover palette" placement="bottom start" maxHeight={460}>
          {request?.to === "wire" ? <WirePalette {...request} /> : <AddPalette {...request} />}
        </Popover>
      </MenuTrigger>
      {!empty && <ColourField />}
      {!empty && <GradientsSwitch />}
    </div>
  );

  return (
    <TabContent title="Graph" tools={tools}>
      <h2 className="visually-hidden">Graph</h2>
      {empty ? (
        <Placeholder text="This graph is empty.">
          <Button className="button primary" onPress={() => focusPart(addSource("input"))}>
            Add an input
          </Button>
          {otherStarts}
        </Placeholder>
      ) : (
        <PaintContext value={paint}>
          <div className="graph-view" data-out-of-date={outOfDate || undefined}>
            <Trail />
            <ReactFlowProvider>
              <Canvas onRequest={setRequest} />
            </ReactFlowProvider>
            <Key />
          </div>
        </PaintContext>
      )}
      <Caption />
      <Problems />
    </TabContent>
  );
}
