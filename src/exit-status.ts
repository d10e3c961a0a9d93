import type { Session } from "./api.js";
import type { Outcome } from "./events/events.js";

export interface LastLine {
  outcome: Outcome;
  /** Loops from this id on were started by that line. */
  firstLoopId: number;
}

const REMEMBERED_LOOPS = 1000;

/** Follows a session's loops, and returns the function that gives a script its exit status. */
export function followExitStatus(session: Session): (last: LastLine) => number {
  /** Loops that ended badly, in the background, or are paused by failures. */
  const troubled = new Map<number, Outcome>();
  /** It counts wherever in the script its loop started, and however many end after it. */
  let verdict = 0;
  const remember = (id: number, outcome: Outcome) => {
    const cause = causeOf(outcome);
    if (statusOf(outcome)) troubled.set(id, outcome);
    if (cause === "unmet") verdict ||= 3;
    if (cause === "fail_on" || cause === "exited") verdict = 1;
    const ended = [...troubled].filter(([, known]) => causeOf(known) !== "paused");
    for (const [old] of ended.slice(0, -REMEMBERED_LOOPS)) troubled.delete(old);
  };
  session.subscribe((event) => {
    if (event.type === "loop_start" || event.type === "loop_end") troubled.delete(event.info.id);
    const counts = event.type === "loop_pause" || (event.type === "loop_end" && event.background);
    if (counts) remember(event.info.id, event.outcome);
  });
  return ({ outcome, firstLoopId }) => {
    const loops = [...troubled].filter(([id, ended]) => id >= firstLoopId || causeOf(ended) === "paused");
    return [outcome, ...loops.map(([, ended]) => ended)].map(statusOf).find(Boolean) ?? verdict;
  };
}

const causeOf = (outcome: Outcome) => (outcome.status === "failed" ? outcome.cause : undefined);

function statusOf(outcome: Outcome): number {
  if (outcome.status === "cancelled") return 130;
  if (outcome.status === "done") return outcome.exitCode ? 1 : 0;
  if (outcome.cause === "usage") return 2;
  return outcome.cause === "unmet" ? 3 : 1;
}
