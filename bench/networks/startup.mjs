// From the start of a process to a session, on one engine. Arguments: its name, and a model's file.

import { readFileSync } from "node:fs";

const [engine, file] = process.argv.slice(2);
if (engine === "tilescope") {
  const { init, load, Session } = await import("tilescope");
  await init();
  new Session(load(readFileSync(file)), { target: "mk2" });
} else {
  const { env, InferenceSession } = await import("onnxruntime-web");
  env.wasm.numThreads = 1;
  await InferenceSession.create(readFileSync(file), { executionProviders: ["wasm"] });
}
// Exits at once, since V8 would go on optimising for seconds.
process.stdout.write(JSON.stringify(performance.now()), () => process.exit());
