import type { LoopInfo, LoopRun } from "../../events/events.js";
import type { ListedRun, LoopFacts, NoExtraTick, Wait } from "../../events/facts.js";
import { describePace, describeWhy } from "../../messages/loop.js";
import { describeSummary } from "../../messages/summary.js";
import { deadlineOf } from "../core/endings/deadline.js";
import { retryWaitMsOf } from "../core/endings/limits.js";
import { isUnmet, verdictOf } from "../core/endings/outcome.js";
import type { Loop } from "../core/loop.js";
import { latestStanding } from "../history/history.js";
import { describeError } from "../history/summary-line.js";
import { commandsOf, hasGoal, notifies, observes } from "../parse/spec.js";

/** Returns the public description of a loop, for events, the library and the panel. */
export function infoOf(loop: Loop, wording = loop.ctx.session.wording): LoopInfo {
  const { config } = loop.plan;
  const facts = factsOf(loop);
  const last = loop.history.latest;
  return {
    id: loop.id,
    name: config.name,
    state: loop.state,
    background: config.background,
    schedule: describePace(wording, facts.pace),
    prompt: config.body || commandsOf(config).join(", "),
    count: loop.count ?? null,
    ...loop.progress.tally,
    nextAt: nextAtOf(loop),
    usage: { ...loop.meter.usage },
    line: config.line ?? "",
    why: describeWhy(wording, facts),
    facts,
    last: listed(last) ?? null,
  };
}

const listed = (row: LoopRun | undefined): ListedRun | undefined =>
  row && { at: row.at, result: row.result, text: row.text, gist: row.gist };

function factsOf(loop: Loop): LoopFacts {
  const { config, schedule, body, observer } = loop.plan;
  const { ending = null, health } = loop;
  const lastSummary = loop.history.rows.at(-1)?.gist;
  const waitsFor = waitOf(loop);
  const failed = health.failures.runs;
  const failingSince = observer.outages?.current?.since;
  const failure = failed && describeError(failed.outcome.error);
  return {
    pace: schedule.pace,
    observed: config.body ? commandsOf(config) : [],
    ending,
    hasGoal: hasGoal(config),
    isUnmet: ending !== null && isUnmet(loop, ending),
    rings: notifies(config),
    callsModel: body.callsModel,
    waitsFor,
    retryAfter: waitsFor === "retry" ? retryAfterOf(loop) : undefined,
    runningSince: loop.state === "running" ? loop.tickBeganAt : undefined,
    isPausing: loop.isPausing,
    isFailing: health.isFailing || failed !== undefined || failingSince !== undefined,
    failingSince,
    failure,
    modelLimit: health.modelLimit,
    latest: latestOf(loop, failure),
    denied: loop.denials.commands.length > 0 ? [...new Set(loop.denials.commands)] : undefined,
    blip: lastSummary?.unconfirmed && lastSummary,
    linesLeft: observer.linesLeft || undefined,
    verdict: ending && loop.state === "ended" ? verdictOf(loop, ending) : null,
    noExtraTick: whyNoExtraTick(loop),
    endRank: loop.endRank,
  };
}

/** While runs fail, their `failure` is shown apart, and the news that they fail on stays the latest word. */
function latestOf({ history, ctx }: Loop, failure: string | undefined): ListedRun | undefined {
  const row = failure ? history.rows.findLast(({ quiet, gist }) => !quiet && (gist?.seen || gist?.note)) : undefined;
  if (!row || row.result === "ran") return listed(latestStanding(history.rows));
  const gist = { ...row.gist, line: "" };
  return { at: row.at, result: "waiting", text: describeSummary(ctx.session.wording, gist), gist };
}

function retryAfterOf({ ctx }: Loop): string | undefined {
  const ms = ctx.session.endpoint.retryAfterLeftMs();
  return ms > 0 ? new Date(Date.now() + ms).toISOString() : undefined;
}

function waitOf(loop: Loop): Wait | null {
  const { config, observer } = loop.plan;
  const retryWaitMs = retryWaitMsOf(loop);
  if (loop.phase === "queued") return retryWaitMs > 0 ? "retry" : "turn";
  // A watch that has no news has no request to hold back.
  const wantsModel = !observes(config) || observer.journal?.all.length;
  const outlastsSleep = retryWaitMs > Math.max(0, loop.dueAt - loop.now);
  return loop.state === "waiting" && wantsModel && outlastsSleep ? "retry" : (loop.waitingFor ?? null);
}

export function whyNoExtraTick(loop: Loop): NoExtraTick | null {
  if (loop.state === "ended") return "ended";
  // A launcher's loop cannot run by itself, because only the launcher supplies its prompt.
  if (loop.plan.schedule.pace.kind === "launcher") return "launcher";
  if (loop.state === "paused" || loop.isPausing) return "paused";
  return isOnLastRun(loop) ? "last_run" : null;
}

function isOnLastRun(loop: Loop): boolean {
  const { schedule } = loop.plan;
  if (loop.state !== "running") return false;
  const reachesCount = loop.progress.completed + 1 === loop.count;
  return reachesCount || loop.isFinalRun || schedule.soonestTickAt() >= deadlineOf(loop);
}

export function nextAtOf(loop: Loop): string | null {
  const ms = msUntilNext(loop);
  if (ms === Infinity) return null;
  // The time is rounded, because two clocks are read a moment apart and 09:00:00 could show as 08:59:59.
  return new Date(Math.round((Date.now() + ms) / 10) * 10).toISOString();
}

function msUntilNext(loop: Loop): number {
  const { config } = loop.plan;
  if (loop.waitingFor === "retry") return loop.ctx.session.endpoint.retryAfterLeftMs();
  if (!loop.isActive || loop.isPausing || isOnLastRun(loop)) return Infinity;
  if (loop.phase === "queued") return config.watch.length > 0 ? loop.dueAt - loop.now : retryWaitMsOf(loop);
  return Math.max(loop.dueAt - loop.now, observes(config) ? 0 : retryWaitMsOf(loop));
}
