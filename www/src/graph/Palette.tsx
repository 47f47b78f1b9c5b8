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
import { sentenceCase } from "../lib/format";
import { addOp, addSource } from "../state/actions";
import { useResults } from "../state/results";

const SOURCES = [
  { name: "input", summary: "A tensor that the host sends for each run." },
  { name: "variable", summary: "A weight, which keeps its value between runs." },
  { name: "constant", summary: "A tensor whose values never change." },
] as const;

interface Choice {
  name: string;
  summary: string;
  category: string;
  add: () => void;
}

/** Names come before summaries, so that typing an op's name and Enter adds that op. */
function matching(choices: Choice[], typed: string): Choice[] {
  const wanted = typed.trim().toLowerCase();
  if (wanted === "") return choices;
  const asName = wanted.replaceAll(" ", "_");
  const tests = [
    ({ name }: Choice) => name === asName,
    ({ name }: Choice) => name.startsWith(asName),
    ({ name }: Choice) => name.includes(asName),
    ({ summary }: Choice) => summary.toLowerCase().includes(wanted),
  ];
  const ranked = new Set(tests.flatMap((test) => choices.filter(test)));
  return [...ranked].map((choice) => ({ ...choice, category: "Matches" }));
}

/** The searchable list of what can be added. With an `operand`, only ops, which then read it. */
export function Palette({ operand }: { operand?: string }) {
  const schemas = useResults((results) => results.schemas);
  const [typed, setTyped] = useState("");
  const sources = SOURCES.map((source) => ({
    ...source,
    category: "Tensors",
    add: () => addSource(source.name),
  }));
  const ops = schemas
    .filter((schema) => !schema.internal)
    .map((schema) => ({ ...schema, add: () => addOp(schema, operand) }));
  const choices = matching(operand === undefined ? [...sources, ...ops] : ops, typed);

  return (
    <Autocomplete inputValue={typed} onInputChange={setTyped}>
      <SearchField aria-label="Search ops" autoFocus className="palette-search">
        <Input placeholder={operand === undefined ? "Search ops" : `An op that reads ${operand}`} />
      </SearchField>
      <Menu className="menu" renderEmptyState={() => <p className="menu-empty">No op matches.</p>}>
        {[...Map.groupBy(choices, ({ category }) => category)].map(([category, members]) => (
          <MenuSection key={category}>
            <Header>{sentenceCase(category)}</Header>
            {members.map(({ name, summary, add }) => (
              <MenuItem key={name} id={name} textValue={name} onAction={add}>
                <Text slot="label">{name}</Text>
                <Text slot="description">{summary}</Text>
              </MenuItem>
            ))}
          </MenuSection>
        ))}
      </Menu>
    </Autocomplete>
  );
}
