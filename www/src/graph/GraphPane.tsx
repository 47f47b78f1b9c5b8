import { ReactFlowProvider } from "@xyflow/react";
import { type ReactNode, useState } from "react";
import { Button, MenuTrigger, Popover } from "react-aria-components";
import { addSource } from "../state/actions";
import { useDocument } from "../state/document";
import { Icon } from "../ui/Icon";
import { Placeholder, TabContent } from "../ui/Pane";
import { Canvas } from "./Canvas";
import { Caption } from "./Caption";
import { Palette } from "./Palette";
import { Problems } from "./Problems";

/** `otherStarts` are the controls, besides adding an input, that an empty graph offers. */
export function GraphPane({ otherStarts }: { otherStarts: ReactNode }) {
  const empty = useDocument(({ graph }) => graph.tensors.length + graph.ops.length === 0);
  const [adding, setAdding] = useState<{ operand?: string }>();

  const tools = (
    <MenuTrigger isOpen={!!adding} onOpenChange={(open) => setAdding(open ? {} : undefined)}>
      <Button className="button">
        <Icon name="plus" />
        Add op
      </Button>
      <Popover className="popover palette" placement="bottom start">
        <Palette operand={adding?.operand} />
      </Popover>
    </MenuTrigger>
  );

  return (
    <TabContent title="Graph" tools={tools}>
      {empty ? (
        <Placeholder text="This graph is empty.">
          <Button className="button primary" onPress={() => addSource("input")}>
            Add an input
          </Button>
          {otherStarts}
        </Placeholder>
      ) : (
        <ReactFlowProvider>
          <Canvas onAdd={(operand) => setAdding({ operand })} />
        </ReactFlowProvider>
      )}
      <Caption />
      <Problems />
    </TabContent>
  );
}
