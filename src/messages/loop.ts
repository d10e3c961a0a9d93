import type { LoopInfo } from "../chat/events.js";
import type { Amount, Ending, Estimate } from "../loop/facts.js";
import type { Terms } from "../loop/parse/spec.js";
import type { Tick } from "../loop/parts.js";
import { formatDuration, formatTime } from "../system/duration.js";
import { formatUsd } from "../system/numbers.js";
import { oneLine } from "../system/plain-text.js";
import { quote } from "../system/words.js";
import type { Wording } from "./en.js";
import { describeTotals } from "./usage.js";

// Lays out a loop's messages, the same way in any wording.

export const joined = (parts: unknown[], separator: string) => parts.filter(Boolean).join(separator);
const named = ({ id, background }: LoopInfo, text: string) => (background ? `#${id} ${text}` : text);
export const completed = ({ ran, failed, skipped }: LoopInfo) => ran + failed + skipped;
export const outOf = (info: LoopInfo, number = completed(info)) =>
  info.count ? `${number}/${info.count}` : `${number}`;

export function describePlan(w: Wording, info: LoopInfo, terms: Terms): string {
  const { count, forMs, leastTicks, mostModelRuns, budget, until, watch } = terms;
  const bounds = [
    w.looping(info.schedule),
    count && w.upToTimes(count),
    forMs && (leastTicks ? w.forTimeOrTicks(formatDuration(forMs), leastTicks) : w.forTime(formatDuration(forMs))),
    mostModelRuns && w.atMostCalls(mostModelRuns),
    budget && w.withBudget(budget),
  ];
  const matches = terms.kind === "model" && watch.length === 0 && !terms.follow ? w.replyMatches : w.outputMatches;
  const conditions = [
    until && matches(`/${until.source}/`),
    terms.untilOk && w.commandSucceeds,
    terms.untilTrue && w.modelFinds(terms.untilTrue),
  ].flatMap((condition) => condition || []);
  const body = terms.body.includes("\n") || terms.body.length > 1000 ? oneLine(terms.body, 200) : terms.body;
  const lines = [
    named(info, joined([joined(bounds, ", "), body], ": ")),
    watch.length > 0 && w.onChangeIn(watch.map(quote).join(", ")),
    terms.model && w.onModel(terms.model),
    terms.follow && w.follows(terms.follow),
    conditions.length > 0 && w.stopsWhen(conditions),
    terms.failOn && w.failsWhen(matches(`/${terms.failOn.source}/`)),
    terms.notifyIf && w.ringsIf(terms.notifyIf),
    terms.cron && info.nextAt && w.firstRunAt(formatTime(new Date(info.nextAt))),
    info.background && w.inBackground(info.id),
  ];
  return joined(lines, "\n  ");
}

export function describeHeader(w: Wording, info: LoopInfo, number: number, merged: number): string {
  const head = named(
    info,
    `${(info.background ? w.runHeader : w.header)(outOf(info, number))} ${formatTime(new Date())}`,
  );
  return joined([head, info.background && oneLine(info.prompt, 40), merged > 0 && w.missedTicks(merged + 1)], " · ");
}

export function describeTick(w: Wording, { result, outcome }: Tick): string {
  if (result === "skipped") return w.noChange;
  if (outcome.status === "cancelled") return w.interrupted;
  if (outcome.status === "failed") return oneLine(outcome.error, 200);
  return outcome.exitCode === undefined ? oneLine(outcome.text, 60) : w.exitStatus(outcome.exitCode);
}

export function describeEstimate(w: Wording, { each, whole, cap }: Estimate): string {
  const amount = ({ tokens, usd }: Amount) => w.tokens(tokens) + (usd === null ? "" : ` (${formatUsd(usd)})`);
  const inAll = whole && (whole.isUpperBound ? w.upToInAll : w.aboutInAll)(amount(whole), whole.runs);
  return joined([w.estimate(amount(each)), inAll, cap && w.cappedAt(cap), each.usd === null && w.costUnknown], ", ");
}

export const describeWhy = (w: Wording, ending: Ending, isUnmet: boolean): string =>
  joined([w.why(ending), isUnmet && w.neverHeld], "; ");

export function describeEnding(w: Wording, info: LoopInfo, terms: Terms, ending: Ending, isUnmet: boolean): string {
  const { failed, skipped, usage } = info;
  const wasStopped = ["stopped", "fail_on", "broken", "budget", "unpriced", "no_tools"].includes(ending.kind);
  const ended = (ending.kind === "cancelled" ? w.cancelled : wasStopped ? w.stopped : w.finished)(outOf(info));
  const why = describeWhy(w, ending, isUnmet);
  const head =
    info.state === "paused"
      ? w.paused(why, outOf(info), info.id)
      : joined([ended + (failed ? ` (${w.failed(failed)})` : ""), why], ": ");
  const quiet = skipped && (terms.kind === "model" ? w.callsSaved : w.unchanged)(skipped);
  return named(info, joined([head, usage.requests > 0 && describeTotals(w, usage), quiet], " · "));
}
