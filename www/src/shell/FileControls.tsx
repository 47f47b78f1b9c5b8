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
import { EXAMPLES } from "../document/examples";
import { EMPTY_DOCUMENT } from "../document/types";
import { EarlierWorkSection } from "../keeping/EarlierWork";
import { MenuNote } from "../keeping/MenuNote";
import { openFiles } from "../keeping/openFiles";
import { openExample, showDocument } from "../state/opening";
import { Icon } from "../ui/Icon";

const FILE_INPUT = "model-files";

export const chooseFiles = () => document.getElementById(FILE_INPUT)?.click();

export const newGraph = () => showDocument({ ...EMPTY_DOCUMENT, session: { tiles: 16 } });

/** It takes any file, as ONNX's external data has no set ending. */
export const FileInput = () => (
  <input
    id={FILE_INPUT}
    type="file"
    multiple
    hidden
    onChange={({ target }) => {
      void openFiles([...(target.files ?? [])]);
      // Otherwise choosing the same file again would be no change.
      target.value = "";
    }}
  />
);

export const ExamplesMenu = ({ label, className }: { label: string; className: string }) => (
  <MenuTrigger>
    <Button className={className}>
      {label}
      <Icon name="down" />
    </Button>
    <Popover className="popover" placement="bottom start">
      <Menu className="menu examples">
        {Object.entries(EXAMPLES).map(([heading, examples]) => (
          <MenuSection key={heading}>
            <Header>{heading}</Header>
            {examples.map((example) => (
              <MenuItem
                key={example.title}
                textValue={example.title}
                onAction={() => openExample(example)}
              >
                <Text slot="label">{example.title}</Text>
                <MenuNote text={example.about} />
              </MenuItem>
            ))}
          </MenuSection>
        ))}
        <EarlierWorkSection />
      </Menu>
    </Popover>
  </MenuTrigger>
);
