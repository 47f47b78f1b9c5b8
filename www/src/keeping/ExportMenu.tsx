import "./keeping.css";
import {
  Button,
  Header,
  Menu,
  MenuItem,
  MenuSection,
  MenuTrigger,
  Popover,
  Text,
} from "react-aria-components";
import { useResults } from "../state/results";
import { Icon } from "../ui/Icon";
import { EXPORTS, perform } from "./exports";
import { MenuNote } from "./MenuNote";

function Choices() {
  // What can be saved may change while the menu is open.
  useResults();
  return (
    <Menu className="menu exports">
      {Object.entries(EXPORTS).map(([heading, choices]) => (
        <MenuSection key={heading}>
          <Header>{heading}</Header>
          {choices.map((choice) => (
            <MenuItem
              key={choice.command}
              textValue={choice.label()}
              isDisabled={choice.obstacle?.() !== undefined}
              onAction={() => perform(choice)}
            >
              <Text slot="label">{choice.label()}</Text>
              <MenuNote text={choice.obstacle?.() ?? choice.format} />
            </MenuItem>
          ))}
        </MenuSection>
      ))}
    </Menu>
  );
}

export const ExportMenu = () => (
  <MenuTrigger>
    <Button className="button quiet">
      Export
      <Icon name="down" />
    </Button>
    <Popover className="popover" placement="bottom end">
      <Choices />
    </Popover>
  </MenuTrigger>
);
