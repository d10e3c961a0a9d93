import { formatTotals } from "../chat/usage.js";
import { formatTime, formatWait } from "../system/duration.js";
import { oneLine } from "../system/plain-text.js";
import type { Loop } from "./loop.js";

export function describeLoop(loop: Loop): string {
  const { id, state, schedule, count, failed, skipped, nextAt, usage, prompt } = loop.info();
  const wait = loop.msUntilNextTick();
  const isLast = state === "running" && loop.completed + 1 === count;
  const next =
    nextAt && !isLast && (wait > 0 ? `next ${formatTime(new Date(nextAt))} (in ${formatWait(wait)})` : "due now");
  const runs = `${loop.completed}${count ? `/${count}` : ""} done (${failed} failed${skipped ? `, ${skipped} unchanged` : ""})`;
  const facts = [`#${id} ${state}`, schedule, runs, next, loop.plan.kind === "model" && formatTotals(usage)];
  return `${facts.filter(Boolean).join(" · ")}\n   ${oneLine(prompt, 200)}`;
}

export const describeLoops = (loops: Loop[]): string => loops.map(describeLoop).join("\n") || "No loops.";

export const describeTicks = ({ recent }: Loop): string[] =>
  recent.map(({ at, result, reason }) => `   ${formatTime(at)}  ${result.padEnd(9)} ${reason}`.trimEnd());
