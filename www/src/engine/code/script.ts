// A graph as a script on the public API: to read, to edit in the page, or to run in Node.

import { strToU8 } from "fflate";
import { mapOps, runInputs } from "../../document/bodies";
import { keptInFloat32 } from "../../document/float16";
import { gradientName, withDerived } from "../../document/gradients";
import { tensorNames } from "../../document/queries";
import { recipeOf } from "../../document/recipes";
import type { GraphDocument } from "../../document/types";
import { missingWeightFiles, placeApart } from "../../document/weights";
import { toBase64, tryFromBase64 } from "../../lib/bytes";
import { comment, literal, property, quote } from "../../lib/javascript";
import { archiveOf } from "../archives";
import { checkGraph } from "../data";
import { badFile } from "../failure";
import { hasFunctions, writeCalls, writeFile } from "./statements";
import { Values } from "./values";
import { Writer } from "./writer";

/** Returns the identifier of the Ir that the script hands over. */
function writeGradients(graph: GraphDocument, writer: Writer): string {
  const { gradients } = graph.ui;
  if (!gradients) return "ir";
  const name = writer.identifier("backward");
  writer.line();
  writer.line(`const ${name} = ${writer.api("withGradients")}(ir, ${literal(gradients)});`, {
    kind: "tensor",
    name: gradientName(gradients.of),
  });
  const forward = new Set(tensorNames(graph));
  const mapped = Object.entries(graph.mappings ?? {}).filter(([tensor]) => !forward.has(tensor));
  const derived = new Set(mapped.length > 0 ? tensorNames(wholeOrForward(graph)) : []);
  for (const [tensor, mapping] of mapped.filter(([tensor]) => derived.has(tensor))) {
    writer.line(`${name}.mainGraph.getTensor(${quote(tensor)}).setMapping(${literal(mapping)});`);
  }
  return name;
}

const wholeOrForward = (graph: GraphDocument) => withDerived(graph, checkGraph(graph).derived);

/** Returns the identifier of the converted Ir, if the switch is on. */
function writeFloat16(graph: GraphDocument, ir: string, writer: Writer): string {
  if (!graph.ui.float16) return ir;
  const name = writer.identifier("halved");
  const options = literal({ keepFloat32: keptInFloat32(wholeOrForward(graph)) });
  writer.line(`const ${name} = ${writer.api("transforms")}.toFloat16(${ir}, ${options});`);
  return name;
}

const sessionOptions = (graph: GraphDocument) =>
  `export const sessionOptions = ${literal(graph.session ?? {})};`;

/** In the page, the top bar and the inspector hold the settings and the inputs. A file must too. */
function writeRun(graph: GraphDocument, ir: string, writer: Writer, values: Values) {
  writer.line();
  writer.line(sessionOptions(graph));
  writer.line("export const inputs = {");
  for (const entry of runInputs(wholeOrForward(graph))) {
    writer.line(`  ${property(entry.name, values.ofInput(entry))},`);
  }
  writer.line("};");
  writer.line();
  writer.line(`const session = new ${writer.api("Session")}(${ir}, sessionOptions);`);
  writer.line("console.log(session.profile().summary);");
  const isWhole =
    missingWeightFiles(graph).length === 0 &&
    graph.tensors.every((entry) => entry.data ?? recipeOf(graph, entry));
  if (isWhole) writer.line("if (session.profile().fits) console.log(session.run(inputs));");
  writer.line("session.dispose();");
}

function write(graph: GraphDocument, { standalone }: { standalone: boolean }) {
  const writer = new Writer();
  const values = new Values(graph, writer);
  writer.line(`await ${writer.api("init")}();`);
  (hasFunctions(graph) ? writeCalls : writeFile)(graph, writer, values);
  const whole = writeGradients(graph, writer);
  const ir = standalone ? writeFloat16(graph, whole, writer) : whole;
  writer.line();
  writer.line(`export default ${ir};`);
  if (standalone) writeRun(graph, ir, writer, values);
  values.writeFunctions();
  const heading = [
    ...(graph.ui.title ? [comment(graph.ui.title)] : []),
    ...(values.files.size > 0 ? ['import { readFileSync } from "node:fs";'] : []),
  ];
  return { ...writer.finish(heading), files: [...values.files] };
}

/** The graph as code, for reading. */
export function codeOf(graph: GraphDocument) {
  const { text, links } = write(graph, { standalone: false });
  return { text, links };
}

/** What changes in a graph when a script that builds it takes it over. */
export function scriptFor(graph: GraphDocument, scriptName: string) {
  if (graph.tensors.some(placeApart)) {
    throw badFile(
      "Its weights are too large for a script in the page. Export → As code gives a script for Node, with the weights beside it.",
    );
  }
  const { text: script, links, files } = write(graph, { standalone: false });
  const linesOf = (kind: string) =>
    links.flatMap(({ subject, line }) =>
      subject.kind === kind ? [[subject.name, line] as const] : [],
    );
  const opLines = new Map(linesOf("op"));
  const packed = files.map(([name, bytes]) => [name, toBase64(bytes())]);
  const { ops, graphs } = mapOps(graph, (op) => ({
    ...op,
    source: `${scriptName}:${opLines.get(op.name)}`,
  }));
  return {
    ops,
    graphs,
    ui: {
      script,
      scriptFiles: packed.length > 0 ? Object.fromEntries(packed) : undefined,
      scriptLines: Object.fromEntries(linesOf("tensor")),
    },
  };
}

function standalone(graph: GraphDocument): { text: string; files: [string, Uint8Array][] } {
  const { script, scriptFiles = {} } = graph.ui;
  if (script === undefined) {
    const [problem] = checkGraph(graph).problems;
    if (problem) throw badFile(`Mend the graph first. ${problem.message}`);
    const { text, files } = write(graph, { standalone: true });
    return { text, files: files.map(([name, bytes]) => [name, bytes()]) };
  }
  return {
    text: script.includes("sessionOptions") ? script : `${script}\n${sessionOptions(graph)}\n`,
    // A name from outside must not lead out of the folder that the archive is unpacked in.
    files: Object.entries(scriptFiles)
      .filter(([name]) => /^[^/\\:]+\.\w+$/.test(name))
      .map(([name, base64]) => {
        const bytes = tryFromBase64(base64);
        if (bytes) return [name, bytes];
        throw badFile(`The script’s file ${name} is damaged: it is not base64.`);
      }),
  };
}

/** A script for Node, or an archive of it and the files that it reads. */
export function codeFile(graph: GraphDocument, name: string) {
  const { text, files } = standalone(graph);
  if (files.length === 0) return { ending: "mjs", content: new Blob([text]) };
  return {
    ending: "zip",
    content: archiveOf({ ...Object.fromEntries(files), [name]: strToU8(text) }),
  };
}
