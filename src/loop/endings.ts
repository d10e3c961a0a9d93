import { done } from "../chat/context.js";
import type { EndReason, Outcome } from "../events/events.js";
import type { Ending, Interruption } from "../events/facts.js";
import type { FailureCause } from "../system/failure.js";
import type { Meter } from "./budget.js";
import { firstInRank } from "./observe/conditions.js";
import type { Plan, Tick } from "./parts.js";
import type { Progress } from "./progress.js";

const MOST_FAILURES_IN_A_ROW = 3;

/** What the reasons to stop go by. */
export interface Standing {
  readonly plan: Plan;
  readonly progress: Progress;
  readonly meter: Meter;
  readonly interruption: Interruption | undefined;
  holdMs(): number;
}

/** The first reason that holds wins, so a loop with nothing more to come never pauses. */
export function reasonToStop(loop: Standing, tick: Tick): Ending | undefined {
  const limit =
    tick.ending ??
    countReached(loop) ??
    (tick.isStale && looksLast(loop) ? undefined : outOfTime(loop)) ??
    modelCapReached(loop) ??
    budgetSpent(loop, tick) ??
    failing(loop, tick);
  return haltedByUser(loop) ?? verdictOf(loop, limit, tick) ?? limit ?? loop.interruption;
}

/** On waking. */
export function reasonNotToRun(loop: Standing): Ending | undefined {
  const { schedule, floorMs } = loop.plan;
  const due = schedule.dueAt();
  // Lines that wait at the deadline do not wait out the interval, but they keep to the floor.
  const isOwed = schedule.moved ? due - schedule.gapMs + floorMs <= schedule.clock.elapsed() : due < deadlineOf(loop);
  const limit = isOwed && looksLast(loop) ? undefined : outOfTime(loop);
  return loop.interruption ?? verdictOf(loop, limit) ?? limit;
}

/** A stream's last lines may take more than one tick. Its verdict waits for them, but is never lost to a limit. */
function verdictOf(loop: Standing, limit: Ending | undefined, tick?: Tick): Ending | undefined {
  const { observer } = loop.plan;
  const verdict = firstInRank(tick?.condition, observer.ending);
  if (!observer.isBehind) return verdict;
  if (verdict?.kind === "exited") return limit && ranOut(limit) && verdict.exitCode !== 0 ? verdict : undefined;
  const goesOn = !tick || tick.result === "ran" || (tick.result === "failed" && loop.holdMs() === 0);
  return limit || !goesOn ? verdict : undefined;
}

/** A loop that slept past its deadline cannot say that nothing happened without one more look. */
const looksLast = ({ plan: { observer, terms } }: Standing) =>
  observer.looks || hasGoal(terms) || Boolean(terms.failOn);

const hasGoal = ({ until, untilOk, untilTrue }: Plan["terms"]) => Boolean(until || untilOk || untilTrue);

export const haltedByUser = ({ interruption }: Standing): Ending | undefined =>
  interruption?.kind === "paused" ? undefined : interruption;

const countReached = ({ progress, plan }: Standing): Ending | undefined =>
  progress.completed >= (plan.terms.count ?? Infinity) ? { kind: "count" } : undefined;

/** On the schedule's clock. */
export const deadlineOf = ({ plan: { terms }, progress }: Standing): number =>
  progress.completed >= terms.leastTicks ? (terms.forMs ?? Infinity) : Infinity;

/** Also when no tick can come before the deadline, so that the loop does not sleep only to stop. */
export function outOfTime(loop: Standing): Ending | undefined {
  const { terms, schedule } = loop.plan;
  // However short --for is, the first tick of an interval is in time.
  if (loop.progress.completed === 0 && terms.intervalMs && !schedule.moved) return undefined;
  const soonest = Math.max(schedule.clock.elapsed(), schedule.moved ? 0 : schedule.dueAt());
  return soonest >= deadlineOf(loop) ? { kind: "time", forMs: terms.forMs } : undefined;
}

const modelCapReached = ({ progress: { modelRuns }, plan }: Standing): Ending | undefined =>
  modelRuns >= (plan.terms.mostModelRuns ?? Infinity) ? { kind: "model_cap", calls: modelRuns } : undefined;

// A loop that looks goes on for free until it needs a request, since its condition may still come to hold.
const budgetSpent = ({ meter, plan }: Standing, { firstRequestTokens = 0 }: Tick): Ending | undefined =>
  meter.refuse(plan.observer.looks ? 0 : firstRequestTokens);

function failing({ progress: { streak } }: Standing, { outcome }: Tick): Ending | undefined {
  if (outcome.status !== "failed") return undefined;
  const { cause } = outcome;
  if (cause === "auth" || cause === "quota" || cause === "no_model") return { kind: "hopeless", cause };
  const times = streak.looks + streak.runs;
  return times >= MOST_FAILURES_IN_A_ROW ? { kind: "failing", times } : undefined;
}

/** Each ending's public `reason`, and the `cause` of those that are failures. */
export const MEANINGS: Record<Ending["kind"], { reason: EndReason | "paused"; cause?: FailureCause }> = {
  matched: { reason: "condition" },
  fail_on: { reason: "fail_on", cause: "fail_on" },
  exited_ok: { reason: "condition" },
  judged: { reason: "condition" },
  stopped: { reason: "stopped" },
  cancelled: { reason: "cancelled" },
  paused: { reason: "paused" },
  exited: { reason: "exited" },
  broken: { reason: "error", cause: "exited" },
  count: { reason: "count" },
  time: { reason: "time" },
  model_cap: { reason: "model_cap" },
  budget: { reason: "budget" },
  unpriced: { reason: "budget", cause: "budget" },
  no_tools: { reason: "error", cause: "tools" },
  failing: { reason: "paused", cause: "paused" },
  hopeless: { reason: "paused", cause: "paused" },
};

export const isByUser = ({ kind }: Ending): boolean => kind === "stopped" || kind === "cancelled" || kind === "paused";

const ranOut = (ending: Ending) => ["count", "time", "model_cap", "budget", "exited"].includes(ending.kind);

export const isUnmet = ({ plan: { terms } }: Standing, ending: Ending): boolean => ranOut(ending) && hasGoal(terms);

/** The outcome of the line that ran the loop. */
export function outcomeOf(loop: Standing, ending: Ending, summary: string): Outcome {
  const { completed, lastOutcome, lastAnswer } = loop.progress;
  const failed = (cause: FailureCause): Outcome => ({ status: "failed", cause, error: summary });
  const { cause } = MEANINGS[ending.kind];
  if (cause) return failed(cause);
  if (ending.kind === "cancelled") return { status: "cancelled" };
  if (ending.kind === "exited" && ending.exitCode !== 0) return failed("exited");
  if (!ranOut(ending)) return done(lastAnswer?.text);
  if (isUnmet(loop, ending)) return failed("unmet");
  // Silence is all that some streams have to say.
  const wasSilent = loop.plan.observer.isBehind === false && ending.kind !== "budget";
  return completed > 0 || wasSilent ? lastOutcome : failed(ending.kind === "budget" ? "budget" : "timeout");
}
