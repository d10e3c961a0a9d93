import { done, outcomeOfError } from "../chat/context.js";
import type { Outcome, TickResult } from "../events/events.js";
import type { Ending } from "../events/facts.js";
import { en } from "../messages/en.js";
import { describeCalls } from "../messages/status.js";
import { Failure } from "../system/failure.js";
import { formatDuration, HOUR } from "../system/time/duration.js";
import { Scope } from "../system/time/scope.js";
import type { LoopContext } from "./context.js";
import type { Loop } from "./loop.js";
import { FailedCommand } from "./observe/command.js";
import { announceHeader, announceState } from "./report/announce.js";
import { StepRecorder } from "./report/step-recorder.js";
import type { Answer, LookResult, News, RunResult, Tick } from "./tick.js";

/** The bookkeeping of a tick in progress: the missed ticks that merge into it, its time limit and its header. */
export class TickInProgress {
  /** What the latest look found. */
  lookResult: LookResult = {};
  readonly ctx: LoopContext;
  /** The user asked for this tick, so it is not one of the schedule's. */
  private readonly isExtra: boolean;
  private readonly stepRecorder: StepRecorder;
  private lookedAt = "";
  private slotsTaken = 0;
  private suspensionsBeforeLook = 0;
  private timeLeftMs = 0;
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
    this.ctx = { ...loop.ctx, signal, emit, onError };
    this.isExtra = schedule.dueAt() > schedule.clock.elapsed();
    loop.beginTick();
  }

  /** The latest look met a condition, so the loop ends after this run. */
  get isFinalRun(): boolean {
    return this.lookResult.condition !== undefined;
  }

  takeDueSlots(): void {
    this.addSlots(this.loop.takeDue());
    announceState(this.loop);
  }

  beginLook(): void {
    const { schedule, config } = this.loop.plan;
    this.takeDueSlots();
    this.suspensionsBeforeLook = schedule.clock.suspensions;
    this.timeLeftMs = config.timeoutMs;
    this.lookedAt = new Date().toISOString();
    this.lookResult = {};
  }

  beginRun(): void {
    const { schedule, body, minIntervalMs } = this.loop.plan;
    // A late model call also consumes a tick that is nearly due, so that two calls never come right after each other.
    const leadMs = this.isExtra ? minIntervalMs : Math.min(schedule.minGapMs / 2, HOUR);
    if (body.callsModel) this.addSlots(schedule.takeAhead(leadMs));
    this.showHeader();
  }

  /** Runs `step` under --timeout. A look and the run on its news share one time limit. */
  async timed<T>(step: (ctx: LoopContext) => Promise<T>): Promise<T> {
    const limit = formatDuration(this.loop.plan.config.timeoutMs);
    const timeout = new Failure("timeout", `the iteration timed out after ${limit} (--timeout)`);
    timeout.brief = `timed out after ${limit}`;
    const scope = new Scope(this.ctx.signal).abortAfter(this.timeLeftMs, timeout);
    const started = performance.now();
    try {
      return await scope.run((signal) => step({ ...this.ctx, signal }));
    } finally {
      this.timeLeftMs -= performance.now() - started;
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

  private addSlots(count: number): void {
    this.slotsTaken += count;
    this.loop.updateCount(this.isExtra && this.slotsTaken === 0);
  }

  private get merged(): number {
    const ownSlots = this.isExtra ? 0 : 1;
    return Math.max(0, this.slotsTaken - ownSlots);
  }

  private showHeader(): void {
    if (this.isShown) return;
    this.isShown = true;
    announceHeader(this.loop, this.merged);
  }

  private close(run: RunResult, result: TickResult): Tick {
    const { progress, plan, notifier, history } = this.loop;
    const { lastAnswer, lastOutcome } = progress;
    const { news, condition, blip } = this.lookResult;
    const isChange = differs(lastAnswer, news, run.outcome);
    const isSameAgain = result === "ran" && !isChange && lastAnswer !== undefined && lastOutcome.status === "done";
    const steps = this.stepRecorder.stepsBefore(run.outcome);
    const hasSameCalls = () => describeCalls(en, steps) === describeCalls(en, history.latest?.steps);
    // A restored history can end in a failure, and "the same again" below that would read as another.
    const followsFailure = history.rows.at(-1)?.result === "failed";
    const isSameRun = isSameAgain && !followsFailure && hasSameCalls();
    const tick: Tick = {
      ...run,
      number: progress.completed + 1,
      lookedAt: this.lookedAt,
      result,
      merged: this.merged,
      news,
      condition: condition ?? run.condition,
      blip: result === "skipped" ? blip : undefined,
      steps,
      error: this.error,
      previousAnswer: lastAnswer,
      isChange,
      hasSameResult: result === "skipped" || isSameAgain,
      isQuiet: result === "skipped" || isSameRun,
      isOutOfDate: !run.ranWithoutModel && Boolean(news?.isOutOfDate?.()),
      wasSuspended: plan.schedule.clock.suspensions > this.suspensionsBeforeLook,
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
