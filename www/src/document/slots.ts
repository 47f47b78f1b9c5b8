import type { OpSchema } from "tilescope";
import { own } from "../lib/collections";
import type { OpEntry } from "./types";

/** Where a wire can end. */
export type Slot = {
  operand: string;
  /** Its place in a variadic operand. */
  at?: number;
  label: string;
  tensor?: string;
  state: "wired" | "optional" | "missing";
};

/** An op's places for wires. A variadic operand has one for each tensor, and one to add another. */
export function slotsOf({ inputs }: OpEntry, declared: OpSchema["operands"] = []): Slot[] {
  const operands = new Set([...declared.map(({ name }) => name), ...Object.keys(inputs)]);
  return [...operands].flatMap((operand): Slot[] => {
    const given = own(inputs, operand);
    const { optional, variadic } = declared.find(({ name }) => name === operand) ?? {};
    const unwired = optional ? "optional" : "missing";
    if (!variadic && !Array.isArray(given)) {
      return [
        { operand, label: operand, tensor: given, state: given === undefined ? unwired : "wired" },
      ];
    }
    const list = [given ?? []].flat();
    const wired = list.map(
      (tensor, at): Slot => ({ operand, at, label: String(at), tensor, state: "wired" }),
    );
    const [label, state] =
      list.length > 0 ? (["+", "optional"] as const) : ([operand, unwired] as const);
    return [...wired, { operand, at: list.length, label, state }];
  });
}
