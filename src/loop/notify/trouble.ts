import { EndpointFailure } from "../../chat/endpoint/faults/faults.js";
import type { Trouble, TroubleSource } from "../../events/facts.js";
import { briefOf } from "../../system/failure.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { Plan } from "../plan.js";
import type { Tick } from "../tick.js";

const MAX_REASON_LENGTH = 200;

export const sourceOfRuns = ({ body }: Plan): TroubleSource => (body.callsModel ? "model" : "command");

/** Says whose fault a failed tick is, and why it failed. A tick that has no news failed while it was looking. */
export function troubleOf(plan: Plan, { outcome, news, error }: Tick): Trouble | undefined {
  if (outcome.status !== "failed") return undefined;
  const source = news ? sourceOfRuns(plan) : "watch";
  const isTransient = error instanceof EndpointFailure && Boolean(error.hints.transient);
  const reason = oneLine(briefOf(error ?? outcome.error), MAX_REASON_LENGTH);
  return { source, reason, isUnreachable: isTransient || outcome.cause === "no_model" };
}
