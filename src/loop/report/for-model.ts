import type { LoopConfig } from "../../events/loop-config.js";
import { en } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { describeVerdict } from "../../messages/loop.js";
import { describePlan, describeRules } from "../../messages/plan.js";
import { describeState } from "../../messages/status.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";
import type { Loop } from "../core/loop.js";
import { isScheduled } from "../parse/spec.js";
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
    describeNotifying(config),
  ];
  return `${describePlan(en, infoOf(loop, en), config)}\n${joined(sentences, " ")}`;
}

/** The loop's news is left out, as it goes with the next prompt unless --context keeps it private. */
export function describeStatus(loop: Loop): string {
  // The reason why a loop has ended can quote its output.
  const { secretFile } = loop.plan.config;
  const info = { ...infoOf(loop, en), ...(secretFile && { why: "" }) };
  const verdict = secretFile ? en.staysOutOfPrompt(secretFile) : describeVerdict(en, info);
  const outlook = loop.isActive ? describeDeadline(loop) : `It is not checking any more: ${verdict}`;
  const rules = describeRules(en, loop.plan.config.allow);
  return joined([describeState(en, info), oneLine(info.line || info.prompt, 300), ...rules, outlook], "\n   ");
}

function describeNotifying({ notify, notifyIf }: LoopConfig): string {
  if (notifyIf) return "It notifies of its end in any case.";
  return notify
    ? "It notifies of news and of its end."
    : "It sends no notification: answers only show in the terminal.";
}

function describeDeadline({ plan }: Loop): string {
  const { forMs, minTicks, intervalMs = Infinity, slowestMs = intervalMs } = plan.config;
  const mayRunLonger = minTicks > 0 && minTicks * slowestMs > (forMs ?? 0);
  if (forMs === undefined || mayRunLonger) return "";
  const end = new Date(Date.now() + forMs - plan.schedule.clock.elapsed());
  return `Its time is up at ${formatDateTime(end)}.`;
}
