import { useMemo } from "react";
import { Button, MenuTrigger, Popover, ToggleButton } from "react-aria-components";
import { allOps } from "../document/bodies";
import { foldableWeights, foldedWeights, tensorNames } from "../document/queries";
import { plural } from "../lib/format";
import { useDrawnGraph, useGraph } from "../state/document";
import { setOpen } from "../state/folding";
import { select, setView } from "../state/view";
import { Hint, IconButton } from "../ui/buttons";
import { Icon } from "../ui/Icon";
import { type Choice, Choices } from "./Choices";
import { type Place, placeOf } from "./parts";
import { lineOf } from "./scopes";
import { toggleFolding } from "./useDrawing";
import { useFolds, useShownBody } from "./useFolds";

/** Laying out more nodes than this at once would hold the page up. */
const MOST_OPS_UNFOLDED_AT_ONCE = 1500;

export function WeightsSwitch() {
  const graph = useGraph();
  const weights = useMemo(() => foldableWeights(graph), [graph]);
  if (weights.size === 0) return null;
  return (
    <Hint text="Draw weights and constants as nodes of their own">
      <ToggleButton
        className="button quiet small-text"
        aria-label="Unfold weights"
        isSelected={foldedWeights(graph).size === 0}
        onChange={() => toggleFolding()}
      >
        Weights
      </ToggleButton>
    </Hint>
  );
}

/** `onChange` lets the view find the graph again. */
export function ScopeButtons({ onChange }: { onChange: () => void }) {
  const { tree, open, folded } = useFolds();
  if (tree.scopes.length === 0) return null;
  const setAll = (isOpen: boolean) => () => {
    setOpen(
      tree.scopes.map(({ id }) => id),
      isOpen,
    );
    onChange();
  };
  return (
    <>
      <IconButton
        icon="foldAll"
        label="Fold all scopes"
        isDisabled={open.length === 0}
        onPress={setAll(false)}
      />
      {tree.opCount <= MOST_OPS_UNFOLDED_AT_ONCE && (
        <IconButton
          icon="unfoldAll"
          label="Unfold all scopes"
          isDisabled={folded.length === 0}
          onPress={setAll(true)}
        />
      )}
    </>
  );
}

function Findings({ onFound }: { onFound: (place: Place) => void }) {
  const graph = useDrawnGraph();
  const { scopes } = useFolds().tree;
  const choices = useMemo(() => {
    const selecting = (kind: "op" | "tensor", name: string) => () => {
      select({ kind, name });
      onFound({ kind, name });
    };
    return [
      ...scopes.map(
        (scope): Choice => ({
          id: `scope ${scope.id}`,
          name: scope.path,
          summary: `scope of ${plural(scope.ops.length, "op")}`,
          category: "Scopes",
          perform() {
            setOpen(
              lineOf(scope).map(({ id }) => id),
              true,
            );
            onFound(placeOf(scope));
          },
        }),
      ),
      ...allOps(graph).map(({ name, op, source }) => ({
        id: `op ${name}`,
        name,
        summary: source ? `${op}, ${source}` : op,
        category: "Ops",
        perform: selecting("op", name),
      })),
      ...tensorNames(graph).map((name) => ({
        id: `tensor ${name}`,
        name,
        summary: "tensor",
        category: "Tensors",
        perform: selecting("tensor", name),
      })),
    ];
  }, [graph, scopes, onFound]);
  return (
    <Choices
      label="Search the graph"
      placeholder="A scope, op, tensor or source line"
      none="Nothing has that name."
      choices={choices}
    />
  );
}

interface FindProps {
  isOpen: boolean;
  onOpenChange: (isOpen: boolean) => void;
  onFound: (place: Place) => void;
}

export const Find = ({ onFound, ...trigger }: FindProps) => (
  <MenuTrigger {...trigger}>
    <IconButton icon="search" label="Find in the graph" />
    <Popover className="popover palette" placement="top start" maxHeight={420}>
      <Findings onFound={onFound} />
    </Popover>
  </MenuTrigger>
);

/** The way back, while a subgraph is on show. */
export function Trail() {
  const { name } = useShownBody();
  if (name === undefined) return null;
  return (
    <nav className="trail" aria-label="Subgraph">
      <Button className="link" onPress={() => setView({ inside: undefined })}>
        Main graph
      </Button>
      <Icon name="next" />
      <b>{name}</b>
    </nav>
  );
}
