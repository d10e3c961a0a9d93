import type { LoopContext } from "./context.js";
import type { Loop } from "./loop.js";
import type { News, RunResult, Tick } from "./tick.js";
import { TickInProgress } from "./tick-in-progress.js";
import { lookDuringRetryAfter, lookDuringSlowRun, ModelWait, whileWaitingFor } from "./waiting.js";

/**
 * Runs one tick: it looks, and runs the body if there is news. While the model is busy, it waits and looks again. It
 * never rejects.
 */
export async function runLoopIteration(loop: Loop, signal: AbortSignal): Promise<Tick> {
  const tick = new TickInProgress(loop, signal);
  const model = new ModelWait(loop, tick);
  try {
    for (;;) {
      const news = await look(loop, tick);
      if (!news) return tick.skipped();
      if (model.canRun()) return await runOnNews(loop, tick, model, news);
      const ending = await model.wait();
      if (ending) return tick.cancelled(ending);
    }
  } catch (error) {
    return tick.failed(error);
  } finally {
    model.leave();
  }
}

async function look(loop: Loop, tick: TickInProgress): Promise<News | undefined> {
  const { observer } = loop.plan;
  tick.beginLook();
  tick.lookResult = await tick.timed((ctx) => observer.look(ctx));
  if (loop.failurePolicy?.isWithoutModel) tick.lookResult.news = observer.journal?.news(observer.journal.unshown);
  else tick.lookResult.news ??= loop.denials.newsToRetry;
  return tick.lookResult.news;
}

async function runOnNews(loop: Loop, tick: TickInProgress, model: ModelWait, news: News): Promise<Tick> {
  const { failurePolicy } = loop;
  tick.beginRun();
  const body = (ctx: LoopContext) => runBody(loop, tick, model, ctx, news);
  const run = async () => {
    const result = await tick.timed(
      failurePolicy?.canRunWithoutModel ? (ctx) => lookDuringSlowRun(loop, tick, ctx, body) : body,
    );
    if (result.outcome.status === "done") news.acknowledge?.();
    return result;
  };
  return tick.done(await (failurePolicy ? failurePolicy.guardRun(tick.ctx, run) : run()));
}

function runBody(
  loop: Loop,
  tick: TickInProgress,
  model: ModelWait,
  timed: LoopContext,
  news: News,
): Promise<RunResult> {
  const ask = loop.beginRun(tick.isFinalRun);
  const ctx: LoopContext = {
    ...timed,
    ask: ask && ((...question) => whileWaitingFor(loop, "approval", () => ask(...question))),
    onDenied: (commands) => loop.denials.add(commands, news),
  };
  return loop.plan.body.run(ctx, {
    model: loop.model,
    meter: loop.meter,
    news,
    lastAnswer: loop.progress.lastAnswer,
    lastNotified: loop.notifier?.lastNotified,
    // The loop leaves the queue as its turn starts, or it would block the others during an approval question.
    onTurnStart: () => model.leave(),
    sendNotification: (text, isOver) => loop.notifier?.onModelNotifies(news, text, isOver),
    waitOut: (ms) => whileWaitingFor(loop, "retry", () => lookDuringRetryAfter(loop, tick, ctx, ms)),
  });
}
