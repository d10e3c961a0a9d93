import type { LoopContext } from "../base/context.js";
import type { News, RunResult, Tick } from "../base/tick.js";
import { spendingLimit } from "../core/endings/limits.js";
import type { Loop } from "../core/loop.js";
import { whileWaitingFor } from "../report/announce.js";
import { Gate } from "./gate.js";
import { Lookout } from "./lookout.js";
import { TickInProgress } from "./tick-in-progress.js";

/** Runs one tick: it looks, and runs the body if there is news. It never rejects. */
export async function runLoopIteration(loop: Loop, signal: AbortSignal): Promise<Tick> {
  const tick = new TickInProgress(loop, signal);
  try {
    const hasNews = await tick.look();
    return hasNews ? await runOnNews(loop, tick) : tick.skipped();
  } catch (error) {
    return tick.failed(error);
  }
}

async function runOnNews(loop: Loop, tick: TickInProgress): Promise<Tick> {
  const lookout = new Lookout(loop);
  const gate = new Gate(loop);
  try {
    loop.health.goOnWithoutModel(spendingLimit(loop));
    lookout.start(tick);
    const ending = await gate.enter();
    if (ending) return tick.cancelled(ending);

    const news = tick.beginRun();
    const ask = loop.beginRun();
    const run = (ctx: LoopContext) => runBody(loop, gate, { ...ctx, ask }, news);
    const result = await tick.timed((ctx) => lookout.during(ctx, run));
    const finished = tick.done(result);
    if (finished.result === "ran") news.acknowledge?.();
    return finished;
  } finally {
    gate.leave();
    lookout.stop();
  }
}

async function runBody(loop: Loop, gate: Gate, timed: LoopContext, news: News): Promise<RunResult> {
  const { ask } = timed;
  const ctx: LoopContext = {
    ...timed,
    ask: ask && ((...question) => whileWaitingFor(loop, "approval", () => ask(...question))),
    onDenied: (commands) => loop.denials.add(commands, news),
  };
  const result = await loop.body.run(ctx, {
    model: loop.model,
    meter: loop.meter,
    news,
    lastAnswer: loop.progress.lastAnswer,
    lastNotified: loop.notifier?.lastNotified,
    // The loop leaves the queue as its turn starts, or it would block the others during an approval question.
    onTurnStart: () => gate.leave(),
    sendNotification: (text, isOver) => loop.notifier?.onModelNotifies(news, text, isOver),
    waitOut: (ms) => whileWaitingFor(loop, "retry", () => gate.waitOut(ms, ctx.signal)),
  });

  const isOverBudget = result.ending?.kind === "budget" || result.ending?.kind === "unpriced";
  if (!isOverBudget || !loop.plan.outlastsBudget) return result;
  loop.health.goOnWithoutModel(result.ending);
  const shown = await runBody(loop, gate, timed, news);
  return { ...shown, usage: result.usage };
}
