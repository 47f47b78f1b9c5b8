import { useState } from "react";
import { Button } from "react-aria-components";
import { pinOf } from "../document/plans";
import type { OpEntry } from "../document/types";
import { reportUnfetched } from "../state/alerts";
import { useGraph } from "../state/document";
import { pinPlan } from "../state/pins";
import { useCompiled } from "../state/results";
import { Facts } from "../ui/data";
import { FetchedDialog } from "../ui/FetchedDialog";
import { describePlan } from "./words";

const fetchDialog = () => import("./PlansDialog");

/** Other ops may have a product inside them, whose plan cannot be pinned. */
const PINNABLE = ["matmul", "conv", "conv_transpose"];

/** The plan of an op, if it has one or a pin. It needs no compile, so a bad pin can be undone. */
export function usePlan(op: OpEntry) {
  const pin = pinOf(useGraph(), op.name);
  const plan = useCompiled()?.profile.ops.find(({ name }) => name === op.name)?.plan;
  return { pin, plan };
}

export function PlanSection({ op, pin, plan }: { op: OpEntry } & ReturnType<typeof usePlan>) {
  const [isOpen, setOpen] = useState(false);
  const close = () => setOpen(false);
  const isPinnable = PINNABLE.includes(op.op);
  return (
    <>
      <Facts
        of={{
          Split: describePlan({ ...plan, ...pin }),
          "Chosen by": pin ? "your pin" : "the planner",
        }}
      />
      <div className="row wrap">
        {isPinnable && plan && (
          <Button className="button small" onPress={() => setOpen(true)}>
            Compare plans…
          </Button>
        )}
        {pin && (
          <Button className="button small" onPress={() => pinPlan(op.name, undefined)}>
            Unpin
          </Button>
        )}
      </div>
      {isOpen && (
        <FetchedDialog fetch={fetchDialog} onClose={close} onFailure={reportUnfetched}>
          {({ PlansDialog }) => <PlansDialog op={op} onClose={close} />}
        </FetchedDialog>
      )}
    </>
  );
}
