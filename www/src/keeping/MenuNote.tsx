import "./keeping.css";
import { Text } from "react-aria-components";

/** Describes a menu's item. CSS draws it, as an item's name must otherwise hold all of its text. */
export const MenuNote = ({ text }: { text: string }) => (
  <Text slot="description" className="menu-note" data-text={text}>
    {null}
  </Text>
);
