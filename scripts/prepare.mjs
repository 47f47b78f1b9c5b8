// npm runs this for `npm pack`, for an install from a git URL, and for `npm install` in a checkout.

import { build } from "./lib/build.mjs";
import { main } from "./lib/process.mjs";

// npm 10 runs `prepare` for `npm pack --ignore-scripts` too.
if (process.env.npm_config_ignore_scripts !== "true") await main(build);
