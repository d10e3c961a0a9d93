import type { LoopInfo } from "../../events/events.js";
import type { LoopFacts } from "../../events/facts.js";
import { describePace, describeWhy } from "../../messages/loop.js";
import { holdMsOf } from "../endings/limits.js";
import { isUnmet } from "../endings/outcome.js";
import type { Loop } from "../loop.js";
import { commandsOf, hasGoal, rings } from "../parse/spec.js";

/** A loop as events, the library and the panel show it. */
export function infoOf(loop: Loop): LoopInfo {
  const { terms } = loop.plan;
  const { wording } = loop.ctx.session;
  const facts = factsOf(loop);
  const last = loop.history.latest;
  return {
    id: loop.id,
    state: loop.state,
    background: terms.background,
    schedule: describePace(wording, facts.pace),
    prompt: terms.body || commandsOf(terms).join(", "),
    count: terms.count ?? null,
    ...loop.progress.tally,
    nextAt: nextAtOf(loop),
    usage: { ...loop.meter.usage },
    line: terms.line ?? "",
    why: describeWhy(wording, facts),
    facts,
    last: last ? { at: last.at, result: last.result, text: last.text } : null,
  };
}

function factsOf(loop: Loop): LoopFacts {
  const { terms, schedule } = loop.plan;
  const { ending = null } = loop;
  const observed = terms.body ? commandsOf(terms) : [];
  const ranOutUnmet = ending !== null && isUnmet(loop, ending);
  return { pace: schedule.pace, observed, ending, hasGoal: hasGoal(terms), isUnmet: ranOutUnmet, rings: rings(terms) };
}

export function nextAtOf(loop: Loop): string | null {
  const ms = msUntilNext(loop);
  if (ms === Infinity) return null;
  // The two clocks are read a moment apart, which would show a 09:00:00 slot as 08:59:59.
  return new Date(Math.round((Date.now() + ms) / 10) * 10).toISOString();
}

function msUntilNext(loop: Loop): number {
  const { schedule, looksWhileHeld } = loop.plan;
  if (!loop.isActive) return Infinity;
  if (loop.phase === "queued") return holdMsOf(loop);
  const untilDue = loop.dueAt - schedule.clock.elapsed();
  return Math.max(untilDue, looksWhileHeld ? 0 : holdMsOf(loop));
}
