import { useCallback, useLayoutEffect, useRef } from "react";

/** One function for a component's whole life, which calls the latest `handler`. */
export function useSteady(handler: () => void) {
  const latest = useRef(handler);
  useLayoutEffect(() => {
    latest.current = handler;
  });
  return useCallback(() => latest.current(), []);
}
