import type { LoopInfo } from "../events/events.js";
import type { LoopConfig } from "../events/loop-config.js";
import { oneLine } from "../system/text/plain-text.js";
import { quote } from "../system/text/words.js";
import { formatDuration, formatTime } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { completedTicks, describeBudget, joined, withLoopId } from "./loop.js";

// Builds the message with which a loop starts.

export function describePlan(w: Wording, info: LoopInfo, config: LoopConfig): string {
  const { watch, body } = config;
  const shownBody = body.includes("\n") || body.length > 1000 ? oneLine(body, 200) : body;
  const firstAt = config.cron ? info.nextAt : completedTicks(info) === 0 && config.at;
  const lines = [
    withLoopId(info, joined([describeBounds(w, info, config), shownBody], w.punctuation.colon)),
    watch.length > 0 && w.onChangeIn(watch.map(quote).join(", ")),
    config.model && w.onModel(config.model),
    config.follow && w.follows(config.follow),
    ...describeConditions(w, config),
    config.keepGoing && w.keepsGoing,
    firstAt && w.firstRunAt(formatTime(new Date(firstAt))),
    info.background && w.inBackground(info.id),
  ];
  return joined(lines, "\n  ");
}

function describeBounds(w: Wording, info: LoopInfo, { count, forMs, minTicks, maxModelRuns, budget }: LoopConfig) {
  if (info.facts.pace.kind === "once") return w.runningOnce;
  const time = forMs && formatDuration(forMs);
  const bounds = [
    w.looping(info.schedule),
    count && w.upToTimes(count),
    time && (minTicks ? w.forTimeOrTicks(time, minTicks) : w.forTime(time)),
    maxModelRuns && w.atMostCalls(maxModelRuns),
    budget && w.withBudget(describeBudget(w, budget)),
  ];
  return joined(bounds, w.punctuation.comma);
}

function describeConditions(w: Wording, config: LoopConfig): unknown[] {
  const { until, untilOk, untilTrue, failOn, notifyIf } = config;
  const testsReply = config.kind === "model" && config.watch.length === 0 && !config.follow;
  const matches = ({ source }: RegExp) => (testsReply ? w.replyMatches : w.outputMatches)(`/${source}/`);
  const goals = [until && matches(until), untilOk && w.commandSucceeds, untilTrue && w.modelFinds(untilTrue)];
  const given = goals.flatMap((goal) => goal || []);
  return [
    given.length > 0 && w.stopsWhen(given),
    failOn && w.failsWhen(matches(failOn)),
    notifyIf && w.notifiesIf(notifyIf),
  ];
}
