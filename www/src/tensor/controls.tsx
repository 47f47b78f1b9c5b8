// Controls that say which part of a tensor is shown, and how it lies.

import { Button, Dialog, DialogTrigger, Heading, Popover } from "react-aria-components";
import { formatCount, formatList } from "../lib/format";
import { integerBetween, parseIntegers } from "../lib/parse";
import { elementCount, flatten, unflatten } from "../lib/shape";
import { setView, useView } from "../state/view";
import { IconButton } from "../ui/buttons";
import { CheckField, SelectField, TextField } from "../ui/fields";
import { defaultRoles, type Role, withRole } from "./arrangement";
import { useViewpoint } from "./settings";

export function ElementField({ shape }: { shape: number[] }) {
  const element = useView((view) => view.element);
  const inside = element !== undefined && element < elementCount(shape);
  function parse(text: string) {
    const index = parseIntegers(text);
    if (index.length === 0) return undefined;
    const fits =
      index.length === shape.length &&
      index.every((at, axis) => at >= 0 && at < (shape[axis] ?? 0));
    if (fits) return flatten(index, shape);
    throw new Error(`Enter an index within the shape ${formatList(shape)}.`);
  }
  return (
    <TextField
      label="Element"
      placeholder={shape.map(() => 0).join(", ")}
      value={inside ? unflatten(element, shape).join(", ") : ""}
      parse={parse}
      onCommit={(flatIndex) => setView({ element: flatIndex })}
    />
  );
}

const ROLES: [Role, string][] = [
  ["rows", "Rows"],
  ["columns", "Columns"],
  ["down", "Rows of panels"],
  ["across", "Columns of panels"],
  ["stepped", "One index at a time"],
];

export function AxesMenu({ shape }: { shape: number[] }) {
  const { arrangement, layOut } = useViewpoint(shape);
  const { roles } = arrangement;
  const isDefault = roles?.join() === defaultRoles(shape.length).join();
  return (
    <DialogTrigger>
      <Button className="button small toggle" data-selected={!isDefault || undefined}>
        Axes
      </Button>
      <Popover className="popover" placement="top end">
        <Dialog className="sheet axes-sheet">
          <Heading slot="title">Axes of {formatList(shape)}</Heading>
          {roles?.map((role, axis) => (
            <SelectField
              // biome-ignore lint/suspicious/noArrayIndexKey: an axis is its index
              key={axis}
              label={`Axis ${axis}`}
              value={role}
              options={ROLES}
              onChange={(chosen) => layOut(withRole(roles, axis, chosen))}
            />
          ))}
          <CheckField
            label="Flat"
            help="All elements in row-major order, folded into rows."
            value={!roles}
            onChange={(flat) => layOut(flat ? "flat" : undefined)}
          />
        </Dialog>
      </Popover>
    </DialogTrigger>
  );
}

/** An index for each axis that is not drawn. */
export function Steppers({ shape }: { shape: number[] }) {
  const { arrangement, steps, move } = useViewpoint(shape);
  if (steps.length === 0) return null;
  return (
    <div className="toolbar steppers">
      {arrangement.stepped.map(({ axis, length }, at) => {
        const index = steps[at] ?? 0;
        const stepTo = (to: number) => move({ steps: steps.with(at, to) });
        return (
          <span className="row" key={axis}>
            <TextField
              label={`Index on axis ${axis}`}
              value={String(index)}
              parse={integerBetween(0, length - 1)}
              onCommit={stepTo}
            />
            <span className="muted">of {formatCount(length)}</span>
            <span className="button-group">
              <IconButton
                icon="previous"
                label={`Previous on axis ${axis}`}
                isDisabled={index === 0}
                onPress={() => stepTo(index - 1)}
              />
              <IconButton
                icon="next"
                label={`Next on axis ${axis}`}
                isDisabled={index === length - 1}
                onPress={() => stepTo(index + 1)}
              />
            </span>
          </span>
        );
      })}
    </div>
  );
}
