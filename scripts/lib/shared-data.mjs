// Outside test data lies beside the project, not in it, and may be absent.

import { existsSync } from "node:fs";
import { fromRoot } from "./process.mjs";

export const SHARED_DATA = "../shared/data";

export const sharedData = (...parts) => fromRoot(SHARED_DATA, ...parts);

export const hasSharedData = existsSync(sharedData());
