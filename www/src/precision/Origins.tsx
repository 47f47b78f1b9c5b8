import { Button } from "react-aria-components";
import { someOf } from "../charts/DataNote";
import { showSearch } from "../fix/searching";
import { computeInFloat32 } from "../state/actions";
import { useFloat32Label } from "../state/document";
import { showValues } from "../state/evidence";
import { isGrave } from "../state/findings";
import { watchTensor } from "../state/loop";
import { type Origin, type Precision, useResults } from "../state/results";
import { Icon } from "../ui/Icon";
import { Term } from "../ui/Term";

interface ActionsProps {
  tensor: string;
  /** The element to go to, if one is to blame. */
  index?: number;
  float32From: string[];
  isOrigin?: boolean;
}

export function Actions({ tensor, index, float32From, isOrigin }: ActionsProps) {
  const outOfDate = useResults((results) => results.outOfDate);
  const label = useFloat32Label();
  function goToElement() {
    showValues(tensor, index);
    void watchTensor(tensor);
  }
  return (
    <span className="row wrap">
      <Button className="button small" onPress={goToElement}>
        {index === undefined ? "Go to tensor" : "Go to element"}
      </Button>
      {float32From.length > 0 && (
        <Button
          className="button small"
          isDisabled={outOfDate}
          onPress={() => computeInFloat32(float32From)}
        >
          {label}
        </Button>
      )}
      {isOrigin && float32From.length > 0 && (
        <Button className="button small" onPress={() => showSearch("searchPrecision")}>
          Find fewer ops
        </Button>
      )}
    </span>
  );
}

/** Where a fault began, what it spread to, and what to do about it. */
export function OriginCard({ origin, precision }: { origin: Origin; precision: Precision }) {
  const heirs = precision.tensors
    .filter((row) => row.status === "inherits" && row.origin === origin.tensor)
    .flatMap(({ op }) => (op === undefined || op === origin.op ? [] : [op]));
  const ops = [...new Set(heirs)];
  return (
    <div className="origin" data-tone={isGrave(origin) ? "bad" : "warn"}>
      <Icon name="warning" />
      <p>
        <b>
          <Term of="origin">Origin</Term>:
        </b>{" "}
        {origin.summary}
        {ops.length > 0 && ` ${someOf(ops)} ${ops.length > 1 ? "inherit" : "inherits"} it.`}
      </p>
      <Actions {...origin} isOrigin />
    </div>
  );
}
