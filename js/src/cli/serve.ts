// tilescope serve: the playground, with a model open if one is given.

import path from "node:path";
import { fileURLToPath } from "node:url";
import { Ir, Session } from "../index.js";
import { CliError, Status } from "./failure.js";
import type { GraphFlags, ModelFlags } from "./flags.js";
import { sessionOptions } from "./machine.js";
import { loadModel, readModel } from "./model.js";
import { print, printJson } from "./print.js";
import { listen, readSite } from "./server.js";

const SITE = fileURLToPath(new URL("../../../www/dist", import.meta.url));

const changesGraph = ({ shape, dim, mappings, gradients, float16 }: GraphFlags) =>
  (shape ?? dim ?? mappings ?? gradients ?? float16) !== undefined;

/** The file as it is, or a graph file when flags or further files have to go into it. */
function modelForPage(file: string, flags: GraphFlags): { name: string; bytes: Uint8Array } {
  const model = readModel(file);
  const { base, name } = path.parse(file);
  if (!changesGraph(flags) && model.externalFiles.length === 0) {
    return { name: base, bytes: model.bytes };
  }
  return { name: `${name}.json`, bytes: Buffer.from(JSON.stringify(loadModel(model, flags))) };
}

export async function serve(
  file: string | undefined,
  flags: ModelFlags & { port?: number },
): Promise<Status> {
  const options = sessionOptions(flags);
  // Compiling nothing checks the options here, where the user typed them.
  new Session(new Ir(), { ...options, plans: undefined }).dispose();
  if (file === undefined && changesGraph(flags)) {
    throw new CliError(
      "invalid_option",
      "--shape, --dim, --mappings, --gradients and --float16 need a MODEL",
    );
  }
  if (file === undefined && options.plans) {
    throw new CliError("invalid_option", "--plans needs a MODEL");
  }
  const model = file === undefined ? undefined : modelForPage(file, flags);
  const routes = readSite(SITE);
  if (model) routes.set("/model", model.bytes);

  const url = await listen(routes, flags.port);
  if (model) url.searchParams.set("model", model.name);
  if (Object.keys(options).length > 0) url.searchParams.set("session", JSON.stringify(options));
  if (flags.json) printJson({ url });
  else print(`The playground is at ${url}\nPress Ctrl+C to stop it.`);
  return Status.done;
}
