import type { LoopInfo, LoopRun, Outcome, TickResult } from "../events/events.js";
import type { Amount, Budget, Ending, Estimate, LoopFacts, Pace } from "../events/facts.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatDuration, formatTime } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";
import { describeSummary } from "./summary.js";
import { describeTotals } from "./usage.js";

// Builds a loop's messages from the phrases of any language.

export const withLoopId = ({ id, background }: LoopInfo, text: string) => (background ? `#${id} ${text}` : text);
export const completedTicks = ({ ran, failed, skipped }: LoopInfo) => ran + failed + skipped;
export const formatProgress = (info: LoopInfo, number = completedTicks(info)) =>
  info.count ? `${number}/${info.count}` : `${number}`;

export function describeHeader(w: Wording, info: LoopInfo, number: number, merged: number): string {
  const header = info.background ? w.backgroundHeader : w.header;
  const head = withLoopId(info, `${header(formatProgress(info, number))} ${formatTime(new Date())}`);
  const subject = info.background && oneLine(info.name ?? info.prompt, 40);
  return joined([head, subject, merged > 0 && w.missedTicks(merged + 1)], " · ");
}

/** Says what is wrong with a run's answer, which its text does not show. It is empty if nothing is. */
export function describeFlaw(w: Wording, { gist }: Pick<LoopRun, "gist">): string {
  if (gist?.isCut) return w.replyWasCut;
  const exitCode = gist?.line ? gist.exitCode : (gist?.exitCode ?? gist?.seen?.exitCode);
  return exitCode ? w.exitStatus(exitCode) : "";
}

export function describeTick(w: Wording, result: TickResult, outcome: Outcome): string {
  if (result === "skipped") return w.noChange;
  if (outcome.status === "cancelled") return w.interrupted;
  if (outcome.status === "failed") return oneLine(outcome.error, 200);
  return outcome.exitCode === undefined ? oneLine(outcome.text, 60) : w.exitStatus(outcome.exitCode);
}

export function describeEstimate(w: Wording, { each, whole, cap }: Estimate): string {
  const amount = ({ tokens, usd }: Amount) => w.tokens(tokens) + (usd === null ? "" : ` (${w.usd(usd)})`);
  const describeWhole = whole?.isUpperBound ? w.upToInAll : w.aboutInAll;
  const parts = [
    (whole?.grows ? w.estimateNow : w.estimate)(amount(each)),
    whole && describeWhole(amount(whole), whole.runs),
    whole?.grows && w.conversationGrows,
    cap && w.cappedAt(describeBudget(w, cap)),
  ];
  return joined(parts, w.punctuation.comma);
}

export const describeBudget = (w: Wording, budget: Budget) =>
  "usd" in budget ? w.usd(budget.usd) : w.tokens(budget.tokens);

export function describePace(w: Wording, pace: Pace): string {
  switch (pace.kind) {
    case "interval":
      return w.every(formatDuration(pace.ms));
    case "back_off":
      return w.selfPaced(`${formatDuration(pace.fromMs)}..${formatDuration(pace.toMs)}`, formatDuration(pace.nowMs));
    case "once":
      return w.once;
    case "cron":
      return w.onCron(pace.expression);
    case "follow":
      return w.onNewLines(formatDuration(pace.ms));
    case "launcher":
      return w.whenAsked(pace.id);
  }
}

export function describeWhy(w: Wording, facts: LoopFacts): string {
  const { ending, isUnmet, linesLeft, callsModel } = facts;
  const describeLeft = callsModel ? w.notJudged : w.leftOver;
  return joined(
    [ending && describeReason(w, ending), isUnmet && w.neverHeld, linesLeft && describeLeft(linesLeft)],
    "; ",
  );
}

export function describeReason(w: Wording, ending: Ending): string {
  switch (ending.kind) {
    case "matched":
    case "fail_on":
      return w.matched(ending.kind === "matched" ? "--until" : "--fail-on", ending.text);
    case "exited_ok":
      return w.conditionHeld("--until-ok", w.exitStatus(0));
    case "judged":
      return w.conditionHeld("--until-true", ending.reason);
    case "exited":
      return w.commandExited(ending.exitCode);
    case "broken":
      return ending.error;
    case "time":
      return ending.forMs ? w.timeIsUp(formatDuration(ending.forMs)) : w.scheduleEnded;
    case "model_cap":
      return ending.cutShortMs
        ? w.cutShort(ending.calls, formatDuration(ending.cutShortMs))
        : w.reachedCap(ending.calls);
    case "budget":
      return w.overBudget(describeBudget(w, ending.budget));
    case "unpriced":
      return w.unpriced;
    case "no_tools":
      return w.needsTools(ending.option);
    case "failing":
      return w.afterFailures(ending.times);
    case "hopeless":
      return w.because[ending.cause];
    case "count":
    case "paused":
    case "stopped":
    case "cancelled":
      return "";
  }
}

/** Says how a loop ended or why it paused, without its totals. */
export function describeVerdict(w: Wording, info: LoopInfo): string {
  const why = describeWhy(w, info.facts);
  return info.state === "paused" ? w.paused(why, formatProgress(info), info.id) : describeEnd(w, info, why);
}

export function describeEnding(w: Wording, info: LoopInfo): string {
  const { skipped, usage, facts } = info;
  const head = describeVerdict(w, info);
  const describeSkipped = facts.callsModel ? w.callsSaved : w.unchanged;
  const blip = facts.blip && describeSummary(w, facts.blip);
  const parts = [head, blip, usage.requests > 0 && describeTotals(w, usage), skipped > 0 && describeSkipped(skipped)];
  return withLoopId(info, joined(parts, " · "));
}

const CUT_SHORT: Ending["kind"][] = ["stopped", "fail_on", "broken", "budget", "unpriced", "no_tools"];

export const isCutShort = (ending: Ending): boolean =>
  CUT_SHORT.includes(ending.kind) || (ending.kind === "model_cap" && Boolean(ending.cutShortMs));

function describeEnd(w: Wording, info: LoopInfo, why: string): string {
  const { ending } = info.facts;
  let ended = w.finished;
  if (ending?.kind === "cancelled") ended = w.cancelled;
  if (ending && isCutShort(ending)) ended = w.stopped;
  const failures = info.failed > 0 ? ` (${w.failed(info.failed)})` : "";
  return joined([ended(formatProgress(info)) + failures, why], w.punctuation.colon);
}

/** Says what a loop is waiting for, whether it has lost its model to a limit, and whether it is about to pause. */
export function describeHindrance(
  w: Wording,
  { waitsFor, retryAfter, modelLimit, isPausing, ending }: LoopFacts,
): string {
  const wait = retryAfter ? w.waitsAsAsked(formatTime(new Date(retryAfter))) : waitsFor && w.waitsFor[waitsFor];
  const withoutModel = modelLimit && !ending && w.withoutModel(describeReason(w, modelLimit));
  return joined([wait, withoutModel, isPausing && w.pausesAfterRun], " · ");
}
