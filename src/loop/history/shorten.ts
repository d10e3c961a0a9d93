import type { LoopRun, Step } from "../../events/events.js";
import { fairShare } from "../../system/text/fair-share.js";
import { bounded } from "../base/entry.js";

const MIN_STEP_BYTES = 128;

/** Cuts a row's change, its answer, and all its steps together, to at most `bytes` each. */
export function shortened(row: LoopRun, bytes: number): LoopRun {
  const steps = row.steps && shortenedSteps(row.steps, bytes);
  return { ...row, change: bounded(row.change, bytes), steps, answer: bounded(row.answer, bytes) };
}

export function shortenedSteps(steps: Step[], bytes: number): Step[] {
  const lastSteps = steps.slice(-Math.floor(bytes / MIN_STEP_BYTES));
  const sizes = lastSteps.map(({ text }) => Buffer.byteLength(text));
  const share = fairShare(sizes, bytes);
  return lastSteps.map((step) => ({ ...step, text: bounded(step.text, share) }));
}
