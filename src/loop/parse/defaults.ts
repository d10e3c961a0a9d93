import type { BodyKind, LoopSpec, Terms } from "../../events/terms.js";
import { HOUR, MINUTE } from "../../system/time/duration.js";
import { DEFAULT_COUNT, isOnce, isWatch, MOST_ITERATIONS, observes } from "./spec.js";

const FREE_TICKS_FOR_MS = 8 * HOUR;
const TIMEOUT_MS = 10 * MINUTE;

/** Every loop gets a bound: a count, or where ticks cost nothing, a time. */
export function withDefaults(spec: LoopSpec, kind: BodyKind): Terms {
  const isLongRunning = spec.background || isWatch(spec) || spec.forMs !== undefined;
  const context = spec.context ?? (isLongRunning ? "last" : "chat");
  const { timeoutMs = TIMEOUT_MS } = spec;
  const terms: Terms = { ...spec, kind, context, timeoutMs, leastTicks: 0 };

  const isUnbounded = spec.count === undefined && spec.forMs === undefined;
  const awaitsProgram = kind === "program" && Boolean(spec.until || spec.failOn || spec.untilOk);
  const ticksAreFree = observes(spec) || awaitsProgram;
  if (isOnce(spec)) terms.count = 1;
  else if (isUnbounded && ticksAreFree) {
    terms.forMs = FREE_TICKS_FOR_MS;
    terms.leastTicks = spec.follow ? 0 : DEFAULT_COUNT;
  } else if (isUnbounded) terms.count = DEFAULT_COUNT;

  if (kind === "model" && terms.count === undefined && !spec.budget) terms.mostModelRuns = MOST_ITERATIONS;
  return terms;
}
