import { memo, type ReactElement, type ReactNode } from "react";
import {
  Button,
  ToggleButton,
  ToggleButtonGroup,
  Tooltip,
  TooltipTrigger,
} from "react-aria-components";
import { Icon, type IconName } from "./Icon";
import { useSteady } from "./useSteady";

/** A landmark for tooltips, which would otherwise lie outside all of the page's. */
const hints = document.body.appendChild(
  Object.assign(document.createElement("aside"), { className: "hints", ariaLabel: "Hint" }),
);

/** A line of help that shows while its control is hovered or focused. */
export const Hint = ({ text, children }: { text: ReactNode; children: ReactElement }) => (
  <TooltipTrigger delay={500} closeDelay={0}>
    {children}
    <Tooltip className="tooltip" offset={6} placement="bottom" UNSTABLE_portalContainer={hints}>
      {text}
    </Tooltip>
  </TooltipTrigger>
);

interface IconButtonProps {
  icon: IconName;
  label: string;
  onPress?: () => void;
  isDisabled?: boolean;
}

// Dozens of these sit in views that render at every result, and each is costly to render.
const SteadyIconButton = memo(({ icon, label, ...rest }: IconButtonProps) => (
  <Hint text={label}>
    <Button className="button quiet square" aria-label={label} {...rest}>
      <Icon name={icon} />
    </Button>
  </Hint>
));

export const IconButton = ({ onPress, ...rest }: IconButtonProps) => (
  <SteadyIconButton {...rest} onPress={useSteady(() => onPress?.())} />
);

interface TableSwitchProps {
  isSelected: boolean;
  onChange: (on: boolean) => void;
}

export const TableSwitch = memo((props: TableSwitchProps) => (
  <Hint text="Show as a table">
    <ToggleButton className="button quiet square" aria-label="Table" {...props}>
      <Icon name="table" />
    </ToggleButton>
  </Hint>
));

interface SegmentsProps<Key extends string> {
  label: string;
  options: Record<Key, string>;
  value: Key;
  onChange: (value: Key) => void;
}

export function Segments<Key extends string>(props: SegmentsProps<Key>) {
  return (
    <ToggleButtonGroup
      className="segments"
      aria-label={props.label}
      disallowEmptySelection
      selectedKeys={[props.value]}
      onSelectionChange={([key]) => props.onChange(key as Key)}
    >
      {Object.entries<string>(props.options).map(([key, text]) => (
        <ToggleButton key={key} id={key}>
          {text}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}
