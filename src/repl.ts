import { done } from "./chat/context.js";
import type { Outcome } from "./chat/events.js";
import type { Line, OpenSession } from "./session.js";

/** Runs lines in order until they end or one asks to exit. */
export async function runRepl(opened: OpenSession, lines: AsyncIterable<Line> | Line[]): Promise<LastLine> {
  let last: LastLine = { outcome: done(), firstLoopId: 1 };
  for await (const line of lines) {
    if (!line.text.trim()) continue;
    const firstLoopId = opened.ctx.loops.lastId + 1;
    last = { outcome: await opened.run(line), firstLoopId };
    if (opened.wantsExit || opened.ctx.signal.aborted) break;
  }
  return last;
}

interface LastLine {
  outcome: Outcome;
  /** Loops from this id on were started by that line. */
  firstLoopId: number;
}

/** Waits for a script's background loops, and gives its exit status. */
export async function finishScript({ ctx: { loops }, wantsExit }: OpenSession, last: LastLine): Promise<number> {
  while (!wantsExit && loops.active().length > 0) {
    await Promise.all(loops.active().map(({ finished }) => finished));
    // A launch that is still pending has nothing to wait on yet.
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  const outcomes = [last.outcome];
  for (const { id, plan, isActive, finished } of loops.all()) {
    if (isActive) continue;
    const outcome = await finished;
    const hasPaused = outcome.status === "failed" && outcome.cause === "paused";
    if (hasPaused || (plan.background && id >= last.firstLoopId)) outcomes.push(outcome);
  }
  outcomes.push(loops.unmetInBackground ?? done());
  return outcomes.map(exitStatus).find(Boolean) ?? 0;
}

function exitStatus(outcome: Outcome): number {
  if (outcome.status === "cancelled") return 130;
  if (outcome.status === "done") return outcome.exitCode ? 1 : 0;
  return outcome.cause === "usage" ? 2 : outcome.cause === "unmet" ? 3 : 1;
}
