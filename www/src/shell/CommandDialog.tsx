import { useState } from "react";
import {
  Autocomplete,
  Dialog,
  Input,
  ListBox,
  ListBoxItem,
  Modal,
  ModalOverlay,
  TextField,
} from "react-aria-components";
import { Icon } from "../ui/Icon";
import { findCommands } from "./commands";
import { showDialog, useDialog } from "./dialogs";

const PROMPT = "Find a command, op, tensor or tile";

function CommandList() {
  const [typed, setTyped] = useState("");
  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <TextField aria-label={PROMPT} autoFocus className="command-search">
        <Icon name="search" />
        <Input role="combobox" aria-expanded placeholder={PROMPT} />
      </TextField>
      <ListBox
        className="menu"
        aria-label="Matches"
        renderEmptyState={() => <p className="menu-empty">Nothing has that name.</p>}
      >
        {findCommands(typed).map(({ label, note, perform }) => (
          <ListBoxItem
            key={`${note} ${label}`}
            id={`${note} ${label}`}
            textValue={label}
            onAction={() => {
              showDialog(undefined);
              perform();
            }}
          >
            <span>{label}</span> {note && <small>{note}</small>}
          </ListBoxItem>
        ))}
      </ListBox>
    </Autocomplete>
  );
}

export const CommandDialog = () => (
  <ModalOverlay
    className="scrim commands"
    isDismissable
    isOpen={useDialog(({ open }) => open === "commands")}
    onOpenChange={() => useDialog.getState().open === "commands" && showDialog(undefined)}
  >
    <Modal className="popover">
      <Dialog aria-label="Commands">
        <CommandList />
      </Dialog>
    </Modal>
  </ModalOverlay>
);
