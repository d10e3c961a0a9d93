import type { EndReason } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import type { FailureCause } from "../../system/failure.js";

/** Maps each kind of ending to its public `reason`, and to a `cause` if it is a failure. */
export const END_REASONS: Record<Ending["kind"], { reason: EndReason | "paused"; cause?: FailureCause }> = {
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

export const isPause = ({ kind }: Ending): boolean => END_REASONS[kind].reason === "paused";

export const isByUser = ({ kind }: Ending): boolean => kind === "stopped" || kind === "cancelled" || kind === "paused";

export const isLimitReached = ({ kind }: Ending): boolean =>
  ["count", "time", "model_cap", "budget", "exited"].includes(kind);
