import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Answer, Problem, Query } from "tilescope";
import { engine } from "../engine/client";
import { asProblem } from "../engine/failure";
import { useResults } from "./results";

export type Inspect = <Q extends Query>(query: Q) => Promise<Answer<Q>>;

export const inspectorOf = (revision: number) =>
  ((query: Query) => engine("inspect", revision, query)) as Inspect;

/**
 * Asks the engine about the compiled program, and again whenever `question` (plain data) or the
 * results change. Nothing is asked while `question` is undefined or false. The last answer stays
 * until the next arrives, so views do not flicker; and questions that were overtaken while the
 * worker was busy are never sent.
 */
export function useAnswer<Question, T>(
  question: Question | undefined | false,
  ask: (inspect: Inspect, question: Question) => Promise<T>,
  { ofValues = false } = {},
): { answer?: T; problem?: Problem } {
  const revision = useResults(({ compiled }) => compiled?.revision);
  const runs = useResults(({ finished, restarts }) => `${restarts} ${ofValues && finished?.id}`);
  const waiting = useResults(({ work }) => ofValues && work?.phase === "running" && !work.slow);
  const key = question && revision ? JSON.stringify([question, revision, runs]) : undefined;
  const [state, setState] = useState<{ answer?: T; problem?: Problem }>({});
  const queue = useRef({ tail: Promise.resolve(), epoch: 0 });

  const send = useEffectEvent(() => ask(inspectorOf(revision ?? 0), question as Question));
  useEffect(() => {
    const line = queue.current;
    if (key === undefined) {
      line.epoch++;
      setState({});
      return;
    }
    if (waiting) return;
    const { epoch } = line;
    let wanted = true;
    line.tail = line.tail.then(async () => {
      if (!wanted) return;
      try {
        const answer = await send();
        if (epoch === line.epoch) setState({ answer });
      } catch (error) {
        if (wanted) setState({ problem: asProblem(error) });
      }
    });
    return () => {
      wanted = false;
    };
  }, [key, waiting]);
  return key === undefined ? {} : state;
}

/** `useAnswer` for a single query. */
export const useInspect = <Q extends Query>(
  query: Q | undefined | false,
  options?: { ofValues: boolean },
) => useAnswer(query, (inspect, question: Q) => inspect(question), options);
