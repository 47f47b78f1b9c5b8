// React's JSX runtime, with the characters that set the direction of text spelt out. One of them in
// a name would otherwise reverse the rest of its sentence, figures and all. vite.config.ts puts this
// in the runtime's place.

import * as react from "react/jsx-runtime";
import { escapeLetter } from "./javascript";

const DIRECTING = /[\u202a-\u202e\u2066-\u2069]/g;

function harmless(child: unknown): unknown {
  if (typeof child === "string") return child.replace(DIRECTING, escapeLetter);
  if (!Array.isArray(child)) return child;
  const children = child.map(harmless);
  return children.every((one, at) => one === child[at]) ? child : children;
}

const guarded =
  (make: typeof react.jsx): typeof react.jsx =>
  (type, props, key) => {
    const given = (props as { children?: unknown }).children;
    const children = harmless(given);
    return make(type, children === given ? props : { ...(props as object), children }, key);
  };

export const { Fragment } = react;
export const jsx = guarded(react.jsx);
export const jsxs = guarded(react.jsxs);
