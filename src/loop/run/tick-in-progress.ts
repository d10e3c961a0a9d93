import { done, outcomeOfError } from "../../chat/context.js";
import type { Outcome, TickResult } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { en } from "../../messages/en.js";
import { describeCalls } from "../../messages/status.js";
import { HOUR, now } from "../../system/time/duration.js";
import { Scope, unlessAborted } from "../../system/time/scope.js";
import { type LoopContext, withTimeout } from "../base/context.js";
import type { Answer, LookResult, News, RunResult, Tick } from "../base/tick.js";
import { deadlineOf, msUntilCutOff } from "../core/endings/deadline.js";
import type { Loop } from "../core/loop.js";
import { StepRecorder } from "../history/step-recorder.js";
import { FailedCommand } from "../output/command.js";
import { highestPriority } from "../output/conditions.js";
import { announceHeader, announceState } from "../report/announce.js";

const OUT_OF_TIME = "out of time";

/** The bookkeeping of a tick in progress: the missed ticks that merge into it, its time limit and its header. */
export class TickInProgress {
  private lookResult: LookResult = {};
  private news?: News;
  private readonly ctx: LoopContext;
  /** This is set if --for can cut the tick off. */
  private readonly scope?: Scope;
  /** The user asked for this tick, so it is not one of the schedule's. */
  private readonly isExtra: boolean;
  private readonly stepRecorder: StepRecorder;
  private lookedAt = "";
  private slotsTaken = 0;
  /** How many of those slots were not missed: the tick's own, and those of its looks while it waited. */
  private slotsServed: number;
  private suspensionsBeforeLook = 0;
  private usedMs = 0;
  private isShown = false;
  private error: unknown;

  constructor(
    private readonly loop: Loop,
    signal: AbortSignal,
  ) {
    const { schedule, body } = loop.plan;
    this.stepRecorder = new StepRecorder(body.callsModel ? "reply" : "output");
    const emit: LoopContext["emit"] = (event) => {
      this.stepRecorder.onEvent(event);
      loop.ctx.emit(event);
    };
    const onError = (error: unknown) => {
      this.error = error;
    };
    const longestMs = msUntilCutOff(loop);
    if (longestMs < Infinity) this.scope = new Scope(signal).abortAfter(longestMs, OUT_OF_TIME);
    this.ctx = { ...loop.ctx, signal: this.scope?.signal ?? signal, emit, onError };
    this.isExtra = schedule.dueAt() > loop.now;
    this.slotsServed = this.isExtra ? 0 : 1;
    loop.beginTick();
  }

  /** Looks, and returns whether there is news. */
  async look(): Promise<boolean> {
    const { loop } = this;
    const { schedule, observer } = loop.plan;
    this.suspensionsBeforeLook = schedule.clock.suspensions;
    this.lookedAt = now();
    this.addSlots(schedule.take());
    announceState(loop);
    if (loop.lateLook) {
      await unlessAborted(loop.lateLook, this.ctx.signal);
      if (loop.now >= deadlineOf(loop)) return false;
    }
    this.lookResult = await this.timed((ctx) => observer.look(ctx));
    loop.health.onLook(this.lookResult);
    if (!this.lookResult.holdsNews) this.news = observer.news() ?? loop.denials.newsToRetry;
    return this.news !== undefined;
  }

  /** Returns the news for the run. It is taken again, because more may have come while the tick waited. */
  beginRun(): News {
    const { schedule, observer, config, minIntervalMs } = this.loop.plan;
    // A late model call also consumes a tick that is nearly due, so that two calls never come right after each other.
    // A watch keeps that tick, which is most often only a look.
    const leadMs = this.isExtra ? minIntervalMs : Math.min(schedule.minGapMs / 2, HOUR);
    if (this.loop.body.callsModel && config.watch.length === 0) this.addSlots(schedule.take(leadMs));
    this.showHeader();
    this.news = observer.news() ?? this.news;
    return this.news as News;
  }

  /** Uses up the slots that are due, for one more look while the tick waits. */
  takeSlotsForLook(): void {
    this.slotsServed++;
    this.addSlots(this.loop.plan.schedule.take());
  }

  private addSlots(count: number): void {
    this.slotsTaken += count;
    this.loop.updateCount(this.isExtra && this.slotsTaken === 0);
  }

  /** Runs `step` under --timeout. A look and the run on its news share one time limit. */
  async timed<T>(step: (ctx: LoopContext) => Promise<T>): Promise<T> {
    const started = performance.now();
    try {
      return await withTimeout(this.ctx, this.loop.plan.config, step, this.usedMs);
    } finally {
      this.usedMs += performance.now() - started;
    }
  }

  // The following methods are the four ways in which a tick ends.

  done(run: RunResult): Tick {
    const { status } = run.outcome;
    return this.close(run, status === "done" ? "ran" : status);
  }

  skipped(): Tick {
    return this.close({ outcome: done() }, "skipped");
  }

  cancelled(ending: Ending): Tick {
    // An interruption is not recorded as the tick's ending, because the user may still cancel a pause.
    const limit = this.loop.interruption ? undefined : ending;
    return this.done({ outcome: { status: "cancelled" }, ending: limit });
  }

  failed(error: unknown): Tick {
    if (!this.ctx.signal.aborted) this.showHeader();
    const condition = error instanceof FailedCommand ? error.condition : undefined;
    return this.done({ outcome: outcomeOfError(this.ctx, error), condition });
  }

  private get merged(): number {
    return Math.max(0, this.slotsTaken - this.slotsServed);
  }

  private showHeader(): void {
    if (this.isShown) return;
    this.isShown = true;
    announceHeader(this.loop, this.merged);
  }

  private close(run: RunResult, result: TickResult): Tick {
    const { progress, plan, notifier, history, isFinalRun } = this.loop;
    const { lastAnswer, lastOutcome } = progress;
    const { news } = this;
    // A condition that was met during a run which succeeded is left to the next tick, so that the model can answer it.
    const observed = result === "ran" && !isFinalRun ? undefined : plan.observer.condition;
    const isChange = differs(lastAnswer, news, run.outcome);
    const isSameAgain = result === "ran" && !isChange && lastAnswer !== undefined && lastOutcome.status === "done";
    const steps = this.stepRecorder.stepsBefore(run.outcome);
    const hasSameCalls = () => describeCalls(en, steps) === describeCalls(en, history.lastRun?.steps);
    // A restored history can end in a failure, and "the same again" below that would read as another.
    const followsFailure = history.rows.at(-1)?.result === "failed";
    const isSameRun = isSameAgain && !followsFailure && hasSameCalls();
    const wasSuspended = plan.schedule.clock.suspensions > this.suspensionsBeforeLook;
    // A tick that the machine has slept through is followed by one last look.
    const isOutOfTime = this.scope?.signal.reason === OUT_OF_TIME && !wasSuspended;
    this.scope?.abort("closed");
    const tick: Tick = {
      ...run,
      ending: isOutOfTime ? { kind: "time", forMs: plan.config.forMs } : run.ending,
      number: progress.completed + 1,
      lookedAt: this.lookedAt,
      result,
      merged: this.merged,
      news,
      condition: highestPriority(observed, run.condition),
      blip: result === "skipped" ? this.lookResult.blip : undefined,
      steps,
      ranWithoutModel: plan.body.callsModel && run.showsNews,
      error: this.error,
      previousAnswer: lastAnswer,
      isChange,
      hasSameResult: result === "skipped" || isSameAgain,
      isQuiet: result === "skipped" || isSameRun,
      isOutOfDate: Boolean(news?.isOutOfDate?.()),
      wasSuspended,
    };
    return plan.confirmation?.review(tick, this.ctx, notifier) ?? tick;
  }
}

function differs(before: Answer | undefined, news: News | undefined, outcome: Outcome): boolean {
  if (!news || outcome.status !== "done") return false;
  if (news.change !== undefined) return true;
  // The first answer has nothing to differ from.
  return before !== undefined && (outcome.text !== before.text || outcome.exitCode !== before.exitCode);
}
