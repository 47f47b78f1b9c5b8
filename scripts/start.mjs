// npm start [-- MODEL --port N]: builds, then becomes `tilescope serve`.

import { build } from "./lib/build.mjs";
import { announce, main } from "./lib/process.mjs";

await main(async () => {
  await build();
  announce("Starting the playground");
  // npm runs scripts in the project's root, but the user's paths start where they typed them.
  process.chdir(process.env.INIT_CWD ?? ".");
  process.argv.splice(2, 0, "serve");
  await import("../js/dist/cli/main.js");
});
