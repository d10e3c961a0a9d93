import type { LoopContext } from "./context.js";
import type { Loop } from "./loop.js";
import { OpenTick } from "./open-tick.js";
import { ring } from "./report/announce.js";
import type { News, Tick, Work } from "./tick.js";
import { lookDuringSlowRun, lookWhileHeld, ModelWait, whileHeldUp } from "./waiting.js";

/** Looks, and if there is news, acts. While the model cannot be had, it waits and looks again. It never rejects. */
export async function runLoopIteration(loop: Loop, signal: AbortSignal): Promise<Tick> {
  const tick = new OpenTick(loop, signal);
  const model = new ModelWait(loop, tick);
  try {
    for (;;) {
      const news = await look(loop, tick);
      if (!news) return tick.skipped();
      if (model.mayAct()) return await act(loop, tick, model, news);
      const ending = await model.wait();
      if (ending) return tick.givenUp(ending);
    }
  } catch (error) {
    return tick.failed(error);
  } finally {
    model.leave();
  }
}

async function look(loop: Loop, tick: OpenTick): Promise<News | undefined> {
  const { observer } = loop.plan;
  tick.beginLook();
  tick.sight = await tick.timed((ctx) => observer.look(ctx));
  if (loop.keeper?.isWithoutModel) tick.sight.news = observer.journal?.news(observer.journal.unshown);
  else tick.sight.news ??= loop.denials.owedNews;
  return tick.sight.news;
}

async function act(loop: Loop, tick: OpenTick, model: ModelWait, news: News): Promise<Tick> {
  const { keeper } = loop;
  tick.beginWork();
  const body = (ctx: LoopContext) => runBody(loop, tick, model, ctx, news);
  const run = async () => {
    const work = await tick.timed(keeper?.standsIn ? (ctx) => lookDuringSlowRun(loop, tick, ctx, body) : body);
    if (work.outcome.status === "done") news.settle?.();
    return work;
  };
  return tick.done(await (keeper ? keeper.act(tick.ctx, run) : run()));
}

function runBody(loop: Loop, tick: OpenTick, model: ModelWait, timed: LoopContext, news: News): Promise<Work> {
  const ask = loop.beginRun(tick.isLastWord);
  const ctx: LoopContext = {
    ...timed,
    ask: ask && ((...question) => whileHeldUp(loop, "approval", () => ask(...question))),
    onDenied: (commands) => loop.denials.add(commands, news),
  };
  return loop.plan.body.run(ctx, {
    model: loop.model,
    meter: loop.meter,
    news,
    lastAnswer: loop.progress.lastAnswer,
    // The loop leaves the queue then, or it would block the others during an approval question.
    onTurnStart: () => model.leave(),
    ring(headline) {
      if (!news.isOutOfDate?.()) ring(loop, { kind: "news", headline });
    },
    waitOut: (ms) => whileHeldUp(loop, "retry", () => lookWhileHeld(loop, tick, ctx, ms)),
  });
}
