import { en } from "../../messages/en.js";
import { describeVerdict, joined } from "../../messages/loop.js";
import { describePlan } from "../../messages/plan.js";
import { describeLoop } from "../../messages/status.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";
import { deadlineOf } from "../endings/deadline.js";
import type { Loop } from "../loop.js";
import { isScheduled, notifies } from "../parse/spec.js";
import { infoOf } from "./info.js";

// Tells the model about a loop what the user is told, but always in English.

export const describeNow = (): string => `It is now ${formatDateTime(new Date())}.`;

export function describeStart(loop: Loop): string {
  const { config } = loop.plan;
  const startsNow = !isScheduled(config) && !config.follow;
  const sentences = [
    describeNow(),
    startsNow && "Its first run is now.",
    describeDeadline(loop),
    "It also ends when the user leaves loopchat.",
    !notifies(config) && "It sends no notification: its answers only show in the terminal.",
  ];
  return `${describePlan(en, infoOf(loop, en), config)}\n${joined(sentences, " ")}`;
}

/** The loop's news is left out, as it goes with the next prompt unless --context keeps it private. */
export function describeStatus(loop: Loop): string {
  const info = { ...infoOf(loop, en), last: null };
  const outlook = loop.isActive ? describeDeadline(loop) : `It is not checking any more: ${describeVerdict(en, info)}`;
  return joined([describeLoop(en, info, oneLine(info.line || info.prompt, 300)), outlook], "\n   ");
}

function describeDeadline(loop: Loop): string {
  const { forMs, minTicks } = loop.plan.config;
  if (forMs === undefined) return "";
  const end = formatDateTime(new Date(Date.now() + forMs - loop.plan.schedule.clock.elapsed()));
  const needsMoreTicks = deadlineOf(loop) === Infinity;
  return `Its time is up at ${end}${needsMoreTicks ? `, if it has had ${minTicks} iterations by then` : ""}.`;
}
