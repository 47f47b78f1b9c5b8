import { Names } from "../../document/queries";
import type { Subject } from "../../document/types";
import { braces, identifierLike, RESERVED_WORDS } from "../../lib/javascript";

/** The line, counted from 1, that makes an op or a tensor. */
export interface LineLink {
  line: number;
  subject: Subject;
}

const API = [
  "constant",
  "generateTensor",
  "init",
  "input",
  "ioTiles",
  "ipu",
  "Ir",
  "load",
  "nameScope",
  "ops",
  "output",
  "readTensor",
  "Session",
  "transforms",
  "variable",
  "withGradients",
] as const;
const OWN_NAMES = [
  "ir",
  "inputs",
  "outputs",
  "readFileSync",
  "session",
  "sessionOptions",
  "tensorIn",
];
/** The editor is a narrow column. */
const LONGEST_LINE = 64;

/** Gathers a script's lines, with what they import and what they make. */
export class Writer {
  readonly #imported = new Set<string>();
  readonly #taken = new Names([...RESERVED_WORDS, ...API, ...OWN_NAMES]);
  readonly #lines: { text: string; subject?: Subject }[] = [];

  /** A function of the package, which the script then imports. */
  api(name: (typeof API)[number]): string {
    this.#imported.add(name);
    return name;
  }

  identifier(name: string): string {
    return this.#taken.add(this.#taken.fresh(identifierLike(name)));
  }

  line(text = "", subject?: Subject) {
    this.#lines.push({ text, subject });
  }

  /** A statement in the graph's body that ends in options, which get a line each if it is long. */
  call(opening: string, options: string[], closing: string, subject: Subject) {
    const comma = opening.endsWith("(") ? "" : ", ";
    const whole = `  ${opening}${options.length > 0 ? comma + braces(options) : ""}${closing};`;
    if (whole.length <= LONGEST_LINE || options.length === 0) return this.line(whole, subject);
    this.line(`  ${opening}${comma}{`, subject);
    for (const option of options) this.line(`    ${option},`);
    this.line(`  }${closing};`);
  }

  /** `heading` goes above the import of the package. */
  finish(heading: string[]): { text: string; links: LineLink[] } {
    const names = API.filter((name) => this.#imported.has(name));
    const top = [...heading, `import ${braces(names)} from "tilescope";`, ""];
    return {
      text: `${[...top, ...this.#lines.map(({ text }) => text)].join("\n")}\n`,
      links: this.#lines.flatMap(({ subject }, at) =>
        subject ? [{ line: top.length + at + 1, subject }] : [],
      ),
    };
  }
}
