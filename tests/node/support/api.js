// Helpers for tests of the library.

import { Ir, Session, TilescopeError } from "tilescope";
import { expect, onTestFinished } from "vitest";

/** The TilescopeError that `action` must throw. */
export function refusalOf(action) {
  try {
    action();
  } catch (error) {
    expect(error).toBeInstanceOf(TilescopeError);
    return error;
  }
  return expect.unreachable("it was not refused");
}

export function expectRefusal(action, code, message) {
  const error = refusalOf(action);
  expect({ code: error.code, message: error.message }).toEqual({
    code,
    message: expect.stringMatching(message),
  });
  return error;
}

/** A session that is disposed when the test ends. */
export function open(ir, options) {
  const session = new Session(ir, { tiles: 4, ...options });
  onTestFinished(() => session.dispose());
  return session;
}

/** A new Ir that holds what `body` builds. */
export function build(body) {
  const ir = new Ir();
  ir.mainGraph.with(() => body(ir.mainGraph));
  return ir;
}

export const tensor = (dtype, shape, data) => ({ dtype, shape, data });
export const valuesOf = ({ data }) => Array.from(data);

/** What a sweep's row should say of one session. */
export function sweptFigures(ir, options) {
  const session = new Session(ir, options);
  const { fits, memory, cycles, target, exchangeBytes, linkBytes } = session.profile();
  session.dispose();
  const { verdict, maxTileBytes, marginBytes, totalBytes } = memory;
  const seconds = cycles.total / target.clockHz;
  return {
    fits,
    verdict,
    maxTileBytes,
    marginBytes,
    totalBytes,
    cycles,
    seconds,
    exchangeBytes,
    linkBytes,
  };
}
