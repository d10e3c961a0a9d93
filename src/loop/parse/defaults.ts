import type { BodyKind, LoopConfig, LoopSpec } from "../../events/loop-config.js";
import { HOUR, MINUTE } from "../../system/time/duration.js";
import { DEFAULT_COUNT, isOnce, isWatch, MAX_COUNT, observesOrAwaits } from "./spec.js";

const DEFAULT_WATCH_MS = 8 * HOUR;
const TIMEOUT_MS = 10 * MINUTE;

/** Fills in the defaults, so that every loop has a limit: a count, or a time if its ticks cost nothing. */
export function withDefaults(spec: LoopSpec, kind: BodyKind): LoopConfig {
  const isLongRunning = spec.background || isWatch(spec) || spec.forMs !== undefined;
  const context = spec.context ?? (isLongRunning ? "last" : "chat");
  const { timeoutMs = TIMEOUT_MS } = spec;
  const config: LoopConfig = { ...spec, kind, context, timeoutMs, minTicks: 0 };

  const isUnbounded = spec.count === undefined && spec.forMs === undefined;
  if (isOnce(spec)) config.count = 1;
  else if (isUnbounded && observesOrAwaits(spec, kind)) {
    config.forMs = DEFAULT_WATCH_MS;
    config.minTicks = spec.follow ? 0 : DEFAULT_COUNT;
  } else if (isUnbounded) config.count = DEFAULT_COUNT;

  if (kind === "model" && config.count === undefined && !spec.budget) config.maxModelCalls = MAX_COUNT;
  return config;
}
