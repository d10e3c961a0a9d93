import type { Ending } from "../../events/facts.js";
import type { Loop } from "../loop.js";
import type { Tick } from "../tick.js";
import { outOfTimeAfter } from "./deadline.js";

const MOST_FAILURES_IN_A_ROW = 3;

/** The limits other than the count, in order of rank. */
export function otherLimit(loop: Loop, tick: Tick): Ending | undefined {
  return (
    tick.ending ??
    outOfTimeAfter(loop, tick) ??
    modelCapReached(loop) ??
    loop.meter.refuse(tick.nextTickTokens ?? 0) ??
    failing(loop, tick)
  );
}

/** What is left of a Retry-After. It holds requests, never the looking. */
export function holdMsOf({ plan, ctx }: Loop): number {
  return plan.body.callsModel ? ctx.session.endpoint.holdLeftMs() : 0;
}

function modelCapReached({ progress, plan }: Loop): Ending | undefined {
  const { mostModelRuns = Infinity } = plan.terms;
  return progress.modelRuns >= mostModelRuns ? { kind: "model_cap", calls: progress.modelRuns } : undefined;
}

function failing({ progress }: Loop, { outcome }: Tick): Ending | undefined {
  if (outcome.status !== "failed") return undefined;
  const { cause } = outcome;
  if (cause === "auth" || cause === "quota" || cause === "no_model") return { kind: "hopeless", cause };
  const times = progress.streak.looks + progress.streak.runs;
  return times >= MOST_FAILURES_IN_A_ROW ? { kind: "failing", times } : undefined;
}
