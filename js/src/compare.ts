// One run against another.

import { call } from "./engine.js";
import { toSource } from "./files.js";
import type { Profile, ProfileComparison, TensorComparison } from "./generated/types.js";
import { type HostTensorLike, toHostTensor } from "./host.js";

/** A profile, or the text or bytes of a saved one. */
type ProfileSource = Profile | string | ArrayBufferView | ArrayBuffer;

/** The totals and the ops of B against those of A. */
export function compareProfiles(a: ProfileSource, b: ProfileSource): ProfileComparison {
  return call((engine) => engine.compareProfiles(toSource(a, "profile"), toSource(b, "profile")));
}

/** How two tensors of one shape differ. Their types need not be the same. */
export function compareTensors(a: HostTensorLike, b: HostTensorLike): TensorComparison {
  return call((engine) => engine.compareTensors(toHostTensor(a, "a"), toHostTensor(b, "b")));
}
