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
const COMMON = "Common";

export interface Choice {
  /** For one whose name another has too. */
  id?: string;
  name: string;
  summary: string;
  category: string;
  perform: () => void;
}

const plain = (text: string) => text.toLowerCase().replaceAll(" ", "_");

/** Names come before summaries, so that typing a name and Enter takes that choice. */
function matching(choices: Choice[], typed: string): Choice[] {
  const wanted = typed.trim().toLowerCase();
  const asName = plain(wanted);
  const words = wanted.split(/\s+/);
  function rankOf(choice: Choice): number {
    const name = plain(choice.name);
    if (name.startsWith(asName)) return name === asName ? 0 : name[asName.length] === "_" ? 1 : 2;
    if (name.includes(asName)) return 3;
    // "LayerNorm" finds layer_norm.
    if (words.length === 1 && name.replaceAll("_", "").startsWith(asName)) return 3;
    const text = `${name} ${choice.summary.toLowerCase()}`;
    return words.every((word) => text.includes(word)) ? 4 : -1;
  }
  const ranked = Map.groupBy(choices, rankOf);
  return [0, 1, 2, 3, 4].flatMap((rank) => ranked.get(rank) ?? []);
}

interface ChoicesProps {
  label: string;
  placeholder: string;
  /** What to say when there is no choice. */
  none: string;
  choices: Choice[];
  /** Whether Enter takes the first choice before anything is typed. */
  startOnFirst?: boolean;
  /** For too many to list: the names of those to offer first. The others are shelved by category. */
  common?: string[];
}

/** A menu that is searched by typing. */
export function Choices({ label, placeholder, none, choices, startOnFirst, common }: ChoicesProps) {
  const [typed, setTyped] = useState("");
  const [shelf, setShelf] = useState(COMMON);
  const isSearching = typed.trim() !== "";
  const isOnShelf = ({ name, category }: Choice) =>
    !common || (shelf === COMMON ? common.includes(name) : category === shelf);
  const found = isSearching ? matching(choices, typed) : choices.filter(isOnShelf);
  const listed = common && !isSearching ? found : found.slice(0, MOST_LISTED);
  const groups = Map.groupBy(listed, ({ category }) => (isSearching ? "Matches" : category));
  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <SearchField aria-label={label} autoFocus className="palette-search">
        <Input placeholder={placeholder} />
      </SearchField>
      {common && !isSearching && (
        <fieldset className="shelves" aria-label="Categories">
          {[COMMON, ...new Set(choices.map(({ category }) => category))].map((name) => (
            <button
              key={name}
              type="button"
              aria-pressed={name === shelf}
              onClick={() => setShelf(name)}
            >
              {name}
            </button>
          ))}
        </fieldset>
      )}
      <Menu
        className="menu"
        autoFocus={startOnFirst && "first"}
        renderEmptyState={() => <p className="menu-empty">{none}</p>}
      >
        {[...groups].map(([category, members]) => (
          <MenuSection key={category}>
            <Header>{category}</Header>
            {members.map(({ name, id = name, summary, perform }) => (
              <MenuItem key={id} id={id} textValue={name} onAction={perform}>
                <Text slot="label">{name}</Text>
                <Text slot="description" data-about={summary} />
              </MenuItem>
            ))}
          </MenuSection>
        ))}
      </Menu>
      {found.length > listed.length && (
        <p className="palette-more">
          {formatCount(found.length - listed.length)} more. Type to find one.
        </p>
      )}
    </Autocomplete>
  );
}
