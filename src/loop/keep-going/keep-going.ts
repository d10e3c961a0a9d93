import { done, showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Alert, Ending } from "../../events/facts.js";
import { describeAlert } from "../../messages/loop.js";
import { oneLine } from "../../system/text/plain-text.js";
import { MINUTE } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { LoopContext } from "../context.js";
import { spendingLimit } from "../endings/limits.js";
import type { Journal } from "../journal/journal.js";
import { showUnanswered } from "../journal/unanswered.js";
import type { Loop } from "../loop.js";
import { rings } from "../parse/spec.js";
import { ring } from "../report/announce.js";
import { infoOf } from "../report/info.js";
import type { Tick, Work } from "../tick.js";
import { type Keeper, PATIENCE_MS, type Trouble } from "./keeper.js";

const LONGEST_BACK_OFF_MS = 10 * MINUTE;
/** Of an interval. A tick that is this little early may ask, or the request would wait for the next. */
const SLACK = 0.1;

/** Takes one loop through failures, and a loop that looks also past its budget. */
export class KeepGoing implements Keeper {
  trouble: Trouble = { looks: 0, runs: 0 };
  failure: Outcome | undefined;
  readonly standsIn: boolean;
  /** On the schedule's clock. */
  private retryAt = -Infinity;
  private lastTryAt = -Infinity;
  /** The budget or the cap has been reached. */
  private isSpent = false;
  /** Absent unless the loop looks and calls a model. */
  private readonly journal?: Journal;

  constructor(private readonly loop: Loop) {
    const { body, observer } = loop.plan;
    this.journal = body.callsModel ? observer.journal : undefined;
    this.standsIn = this.journal !== undefined;
  }

  get waitMs(): number {
    return Math.max(this.retryAt - this.now, this.loop.ctx.session.endpoint.retryAfterLeftMs(), 0);
  }

  get isWithoutModel(): boolean {
    return this.standsIn && (this.waitMs > 0 || this.isSpent || spendingLimit(this.loop) !== undefined);
  }

  get dueAt(): number {
    const { config, schedule } = this.loop.plan;
    if (!config.follow || !this.journal?.oldest?.isShown) return Infinity;
    const { waitMs } = this;
    return Math.max(waitMs > 0 ? this.now + waitMs : 0, this.lastTryAt + schedule.gapMs);
  }

  async showLateNews(signal: AbortSignal): Promise<void> {
    const { journal, loop } = this;
    while (journal && !signal.aborted) {
      await sleepInterruptible(msUntilLate(journal), signal, journal.added.signal);
      const isLate = !signal.aborted && msUntilLate(journal) <= 0;
      // Showing fails only when the loop is stopped.
      if (isLate) await this.show({ ...loop.ctx, signal }).catch(() => {});
    }
  }

  async act(ctx: LoopContext, run: () => Promise<Work>): Promise<Work> {
    if (this.isWithoutModel) return this.show(ctx);
    this.lastTryAt = this.now;
    const work = await run();
    const isRefused = work.ending?.kind === "budget" || work.ending?.kind === "unpriced";
    const isUnanswered = work.outcome.status === "failed" || isRefused;
    if (!this.standsIn || !isUnanswered) return work;

    const instead = await this.show(ctx);
    if (!isRefused) return work;
    this.goOnAlone(work.ending);
    return { ...instead, usage: work.usage };
  }

  hear({ outcome, news, standsIn }: Tick): void {
    if (outcome.status === "cancelled") return;
    const { trouble, loop } = this;
    const wasInTrouble = this.isInTrouble;
    const hasFailed = outcome.status === "failed";
    trouble.looks = hasFailed && !news ? trouble.looks + 1 : 0;
    if (news && !standsIn) this.hearRun(outcome);

    if (hasFailed && !wasInTrouble) this.tell("warning", { kind: "trouble", error: oneLine(outcome.error, 200) });
    if (wasInTrouble && !this.isInTrouble) this.tell("info", { kind: "recovered" });
    if (this.standsIn) this.goOnAlone(spendingLimit(loop));
  }

  private get now(): number {
    return this.loop.plan.schedule.clock.elapsed();
  }

  get isInTrouble(): boolean {
    return this.trouble.looks + this.trouble.runs > 0;
  }

  /** Requests back off from one interval, doubling. */
  private hearRun(outcome: Outcome): void {
    this.failure = outcome.status === "failed" ? outcome : undefined;
    this.trouble.runs = this.failure ? this.trouble.runs + 1 : 0;
    if (!this.failure) return;
    const { gapMs } = this.loop.plan.schedule;
    const ms = Math.min(LONGEST_BACK_OFF_MS, gapMs * 2 ** (this.trouble.runs - 1));
    this.retryAt = this.lastTryAt + ms - SLACK * Math.min(ms, gapMs);
  }

  private async show(ctx: LoopContext): Promise<Work> {
    const { journal, loop } = this;
    const outcome = journal && (await showUnanswered(loop, ctx, journal));
    if (this.isSpent) journal?.forgetShown();
    return { outcome: done(outcome?.status === "done" ? outcome.text : ""), showsNews: true, standsIn: true };
  }

  private goOnAlone(limit: Ending | undefined): void {
    if (!limit || this.isSpent) return;
    this.isSpent = true;
    this.journal?.forgetShown();
    this.tell("warning", { kind: "without_model", limit });
  }

  private tell(level: "info" | "warning", alert: Alert): void {
    const { loop } = this;
    showNotice(loop.ctx, level, describeAlert(loop.ctx.session.wording, alert, infoOf(loop)));
    if (rings(loop.plan.config)) ring(loop, alert);
  }
}

/** Once some news has been shown without an answer, the model is known to be late, and later news does not wait. */
function msUntilLate({ oldest, unshown, isFull }: Journal): number {
  if (!oldest || unshown.length === 0) return Infinity;
  const waitedMs = Date.now() - Date.parse(oldest.seenAt);
  const wasClockSetBack = waitedMs < 0;
  return oldest.isShown || isFull || wasClockSetBack ? 0 : PATIENCE_MS - waitedMs;
}
