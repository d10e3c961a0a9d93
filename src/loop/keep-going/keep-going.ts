import { done, showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { AlertParts, Ending } from "../../events/facts.js";
import { describeParts } from "../../messages/alert.js";
import { MINUTE } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { LoopContext } from "../context.js";
import { spendingLimit } from "../endings/limits.js";
import type { Journal } from "../journal/journal.js";
import { showUnanswered } from "../journal/unanswered.js";
import type { Loop } from "../loop.js";
import { sourceOfRuns, troubleOf } from "../notify/trouble.js";
import { infoOf } from "../report/info.js";
import type { RunResult, Tick } from "../tick.js";
import { type FailureCounts, type FailurePolicy, MAX_NEWS_WAIT_MS } from "./failure-policy.js";

const MAX_BACK_OFF_MS = 10 * MINUTE;
/**
 * A tick that comes this fraction of an interval too early may still retry, or the retry would wait a whole interval
 * more.
 */
const EARLY_TOLERANCE = 0.1;

/** Keeps a loop running through failures. A loop with --watch or --follow also continues past its budget, without the model. */
export class KeepGoing implements FailurePolicy {
  failureCounts: FailureCounts = { looks: 0, runs: 0 };
  failure: Outcome | undefined;
  modelLimit: Ending | undefined;
  readonly canRunWithoutModel: boolean;
  /** When the next request may be sent, on the schedule's clock. */
  private retryAt = -Infinity;
  private lastTryAt = -Infinity;
  /** The earliest time for a tick that only retries the model, which keeps to the interval unless the user asks. */
  private retryTickAt = -Infinity;
  /** This is set only for a loop with --watch or --follow whose body calls a model. */
  private readonly journal?: Journal;

  constructor(private readonly loop: Loop) {
    const { body, observer } = loop.plan;
    this.journal = body.callsModel ? observer.journal : undefined;
    this.canRunWithoutModel = this.journal !== undefined;
  }

  get waitMs(): number {
    return Math.max(this.retryAt - this.now, this.loop.ctx.session.endpoint.retryAfterLeftMs(), 0);
  }

  get isWithoutModel(): boolean {
    if (!this.canRunWithoutModel) return false;
    return this.waitMs > 0 || (this.modelLimit ?? spendingLimit(this.loop)) !== undefined;
  }

  get dueAt(): number {
    const { config } = this.loop.plan;
    if (!config.follow || !this.journal?.oldest?.isShown) return Infinity;
    const { waitMs } = this;
    return Math.max(waitMs > 0 ? this.now + waitMs : 0, this.retryTickAt);
  }

  async showLateNews(signal: AbortSignal): Promise<void> {
    const { journal, loop } = this;
    while (journal && !signal.aborted) {
      const hasSlept = await sleepInterruptible(msUntilLate(journal), signal, journal.added.signal);
      // A tick without the model shows its own news, which puts it in the history. One more sleep of 0 ms lets it.
      const mayBeShownByTick = !hasSlept && this.isWithoutModel;
      const isLate = !signal.aborted && !mayBeShownByTick && msUntilLate(journal) <= 0;
      // Showing fails only when the loop is stopped.
      if (isLate) await this.show({ ...loop.ctx, signal }).catch(() => {});
    }
  }

  async guardRun(ctx: LoopContext, run: () => Promise<RunResult>): Promise<RunResult> {
    if (this.isWithoutModel) return this.show(ctx);
    this.lastTryAt = this.now;
    this.retryTickAt = this.now + this.loop.plan.schedule.minGapMs;
    const result = await run();
    const isRefused = result.ending?.kind === "budget" || result.ending?.kind === "unpriced";
    const isUnanswered = result.outcome.status === "failed" || isRefused;
    if (!this.canRunWithoutModel || !isUnanswered) return result;

    const shown = await this.show(ctx);
    if (!isRefused) return result;
    this.continueWithoutModel(result.ending);
    return { ...shown, usage: result.usage };
  }

  retryBy(time: number): void {
    this.retryAt = Math.min(this.retryAt, time);
    this.retryTickAt = Math.min(this.retryTickAt, time);
  }

  onTick(tick: Tick): void {
    const { outcome, news, ranWithoutModel } = tick;
    // A look that --confirm holds back neither starts nor ends any trouble.
    if (outcome.status === "cancelled" || (tick.blip && !news)) return;
    const { failureCounts, loop } = this;
    const before = { ...failureCounts };
    const trouble = troubleOf(loop.plan, tick);
    failureCounts.looks = trouble?.source === "watch" ? failureCounts.looks + 1 : 0;
    if (news && !ranWithoutModel) this.onRun(outcome);

    // Looks and runs are reported apart, or a command that hangs while the model is down would go unreported.
    const sources = [
      ["looks", "watch"],
      ["runs", sourceOfRuns(loop.plan)],
    ] as const;
    for (const [kind, source] of sources) {
      if (failureCounts[kind] > 0 && before[kind] === 0) this.report("warning", { trouble });
      if (failureCounts[kind] === 0 && before[kind] > 0) this.report("info", { recovered: [source] });
    }
    if (this.canRunWithoutModel) this.continueWithoutModel(spendingLimit(loop));
  }

  private get now(): number {
    return this.loop.plan.schedule.clock.elapsed();
  }

  get isFailing(): boolean {
    return this.failureCounts.looks + this.failureCounts.runs > 0;
  }

  /** Counts a run's result. After a failure, the wait before the next request starts at one interval and doubles. */
  private onRun(outcome: Outcome): void {
    this.failure = outcome.status === "failed" ? outcome : undefined;
    this.failureCounts.runs = this.failure ? this.failureCounts.runs + 1 : 0;
    if (!this.failure) return;
    const { minGapMs } = this.loop.plan.schedule;
    const ms = Math.min(MAX_BACK_OFF_MS, minGapMs * 2 ** (this.failureCounts.runs - 1));
    this.retryAt = this.lastTryAt + ms - EARLY_TOLERANCE * Math.min(ms, minGapMs);
  }

  private async show(ctx: LoopContext): Promise<RunResult> {
    const { journal, loop } = this;
    const outcome = journal && (await showUnanswered(loop, ctx, journal));
    if (this.modelLimit) journal?.forgetShown();
    return { outcome: done(outcome?.status === "done" ? outcome.text : ""), showsNews: true, ranWithoutModel: true };
  }

  private continueWithoutModel(limit: Ending | undefined): void {
    if (!limit || this.modelLimit) return;
    this.modelLimit = limit;
    this.journal?.forgetShown();
    this.report("warning", { modelLimit: limit });
  }

  private report(level: "info" | "warning", parts: AlertParts): void {
    const { loop } = this;
    const { wording } = loop.ctx.session;
    const label = loop.plan.config.name ?? wording.loopLabel(loop.id);
    showNotice(loop.ctx, level, label + wording.punctuation.colon + describeParts(wording, parts, infoOf(loop)));
    loop.notifier?.add(parts);
  }
}

/** Once some news has been shown without an answer, the model is known to be late, and later news does not wait. */
function msUntilLate({ oldest, unshown, isFull }: Journal): number {
  if (!oldest || unshown.length === 0) return Infinity;
  const waitedMs = Date.now() - Date.parse(oldest.seenAt);
  const wasClockSetBack = waitedMs < 0;
  return oldest.isShown || isFull || wasClockSetBack ? 0 : MAX_NEWS_WAIT_MS - waitedMs;
}
