import type { LoopInfo } from "../events/events.js";
import type { LoopConfig } from "../events/loop-config.js";
import { textOfPattern } from "../system/text/pattern.js";
import { escapeInvisible, oneLine } from "../system/text/plain-text.js";
import { quote } from "../system/text/words.js";
import { formatDuration, formatTime } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";
import { completedTicks, describeBudget, withLoopId } from "./loop.js";

// Builds the message with which a loop starts.

export function describePlan(w: Wording, info: LoopInfo, config: LoopConfig): string {
  const { watch, body, confirm = 1 } = config;
  const shownBody = body.includes("\n") || body.length > 1000 ? oneLine(body, 200) : body;
  const firstAt = config.cron ? info.nextAt : completedTicks(info) === 0 && config.at;
  const lines = [
    withLoopId(info, joined([describeLimits(w, info, config), shownBody], w.punctuation.colon)),
    watch.length > 0 && w.onChangeIn(watch.map(quote).join(", ")),
    config.model && w.onModel(config.model),
    config.follow && w.follows(config.follow),
    ...describeConditions(w, config),
    confirm > 1 && w.confirmsOver(confirm),
    describeCap(w, config),
    config.keepGoing && w.keepsGoing,
    ...describeRules(w, config.allow),
    firstAt && w.firstRunAt(formatTime(new Date(firstAt))),
    info.background && w.inBackground(info.id),
  ];
  return joined(lines, "\n  ");
}

/** Returns the lines that show a loop's own allow rules, each of them whole. */
export function describeRules(w: Wording, rules: string[] = []): string[] {
  return rules.length > 0 ? [w.mayRun, ...rules.map((rule) => `  ${escapeInvisible(rule)}`)] : [];
}

function describeLimits(w: Wording, info: LoopInfo, config: LoopConfig): string {
  if (info.facts.pace.kind === "once") return w.runningOnce;
  const { count, budget } = config;
  const limits = [
    w.looping(info.schedule),
    count && w.upToTimes(count),
    capEndsLoop(config) ? w.atMostCalls(config.maxModelCalls as number) : describeTimeLimit(w, config),
    budget && w.withBudget(describeBudget(w, budget)),
  ];
  return joined(limits, w.punctuation.comma);
}

/** A default time limit also allows `minTicks`, so this names whichever of the two will take longer. */
function describeTimeLimit(w: Wording, config: LoopConfig): string | undefined {
  const { forMs, minTicks } = config;
  if (!forMs) return undefined;
  const time = formatDuration(forMs);
  const { fewest, most } = ticksInTime(config);
  if (fewest >= minTicks) return w.forTime(time);
  return most <= minTicks ? w.upToTimes(minTicks) : w.forTimeOrTicks(time, minTicks);
}

/** Describes the cap on model calls, unless the loop has too few ticks to reach it. */
function describeCap(w: Wording, config: LoopConfig): string | undefined {
  const { forMs, maxModelCalls } = config;
  if (!forMs || !maxModelCalls || ticksInTime(config).most <= maxModelCalls) return undefined;
  return capEndsLoop(config) ? w.capComesFirst(formatDuration(forMs)) : w.capApplies(maxModelCalls);
}

/** Whether the loop calls the model on every tick, and has more ticks than its cap allows. */
function capEndsLoop(config: LoopConfig): boolean {
  const { watch, follow, changes, maxModelCalls = Infinity } = config;
  const runsOnEveryTick = watch.length === 0 && !follow && !changes;
  return runsOnEveryTick && ticksInTime(config).fewest > maxModelCalls;
}

/** Returns how many ticks fit in the loop's time. Without an interval, as under --cron, it could be any number. */
function ticksInTime({ forMs = Infinity, intervalMs, slowestMs }: LoopConfig): { fewest: number; most: number } {
  if (!intervalMs) return { fewest: 0, most: Infinity };
  return { fewest: Math.ceil(forMs / (slowestMs ?? intervalMs)), most: Math.ceil(forMs / intervalMs) };
}

function describeConditions(w: Wording, config: LoopConfig): unknown[] {
  const { until, untilOk, untilTrue, failOn, notifyIf } = config;
  const testsReply = config.kind === "model" && config.watch.length === 0 && !config.follow;
  const matches = (pattern: RegExp) => (testsReply ? w.replyMatches : w.outputMatches)(`/${textOfPattern(pattern)}/`);
  const goals = [until && matches(until), untilOk && w.commandSucceeds, untilTrue && w.modelFinds(untilTrue)];
  const given = goals.flatMap((goal) => goal || []);
  return [
    given.length > 0 && w.stopsWhen(given),
    failOn && w.failsWhen(matches(failOn)),
    notifyIf && w.notifiesIf(notifyIf),
  ];
}
