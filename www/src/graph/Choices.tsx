import { useState } from "react";
import {
  Autocomplete,
  Header,
  Input,
  Menu,
  MenuItem,
  MenuSection,
  SearchField,
  Text,
} from "react-aria-components";
import { formatCount } from "../lib/format";

/** Typing finds the others. */
const MOST_LISTED = 30;

export interface Choice {
  name: string;
  summary: string;
  category: string;
  perform: () => void;
}

/** Names come before summaries, so that typing a name and Enter takes that choice. */
function matching(choices: Choice[], typed: string): Choice[] {
  const wanted = typed.trim().toLowerCase();
  if (wanted === "") return choices;
  const plain = (text: string) => text.toLowerCase().replaceAll(" ", "_");
  const asName = plain(wanted);
  const tests = [
    ({ name }: Choice) => plain(name) === asName,
    ({ name }: Choice) => plain(name).startsWith(`${asName}_`),
    ({ name }: Choice) => plain(name).startsWith(asName),
    ({ name }: Choice) => plain(name).includes(asName),
    ({ summary }: Choice) => summary.toLowerCase().includes(wanted),
  ];
  const ranked = new Set(tests.flatMap((test) => choices.filter(test)));
  return [...ranked].map((choice) => ({ ...choice, category: "Matches" }));
}

interface ChoicesProps {
  label: string;
  placeholder: string;
  /** What to say when there is no choice. */
  none: string;
  choices: Choice[];
  /** Whether Enter takes the first choice before anything is typed. */
  startOnFirst?: boolean;
}

/** A menu that is searched by typing. */
export function Choices({ label, placeholder, none, choices, startOnFirst }: ChoicesProps) {
  const [typed, setTyped] = useState("");
  const found = matching(choices, typed);
  const groups = Map.groupBy(found.slice(0, MOST_LISTED), ({ category }) => category);
  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <SearchField aria-label={label} autoFocus className="palette-search">
        <Input placeholder={placeholder} />
      </SearchField>
      <Menu
        className="menu"
        autoFocus={startOnFirst && "first"}
        renderEmptyState={() => <p className="menu-empty">{none}</p>}
      >
        {[...groups].map(([category, members]) => (
          <MenuSection key={category}>
            <Header>{category}</Header>
            {members.map(({ name, summary, perform }) => (
              <MenuItem key={name} id={name} textValue={name} onAction={perform}>
                <Text slot="label">{name}</Text>
                <Text slot="description" data-about={summary} />
              </MenuItem>
            ))}
          </MenuSection>
        ))}
      </Menu>
      {found.length > MOST_LISTED && (
        <p className="palette-more">
          {formatCount(found.length - MOST_LISTED)} more. Type to find one.
        </p>
      )}
    </Autocomplete>
  );
}
