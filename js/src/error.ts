import type { ErrorCode, Place } from "./generated/types.js";

/** Every refusal. `code` is stable between releases; the engine stays usable after one. */
export class TilescopeError extends Error {
  override readonly name = "TilescopeError";
  readonly code: ErrorCode;
  readonly place: Place;

  constructor(code: ErrorCode, message: string, place: Place = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.place = place;
  }
}
