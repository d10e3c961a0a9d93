import { done, notify } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Alert, Ending } from "../../events/facts.js";
import { describeAlert } from "../../messages/loop.js";
import { oneLine } from "../../system/text/plain-text.js";
import { MINUTE } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import { spendingLimit } from "../endings/limits.js";
import type { Loop } from "../loop.js";
import { observes, rings } from "../parse/spec.js";
import { ring } from "../report/announce.js";
import { infoOf } from "../report/info.js";
import { headlineOf } from "../report/telling-line.js";
import type { News, Tick, Work } from "../tick.js";
import type { Keeper, Trouble } from "./keeper.js";
import { asNews, withNews } from "./unanswered.js";

const LONGEST_BACK_OFF_MS = 10 * MINUTE;
/** News does not wait longer than this for a model that hangs, or is slow. */
const PATIENCE_MS = MINUTE;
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
  private offered?: News;

  constructor(private readonly loop: Loop) {
    this.standsIn = loop.plan.body.callsModel && observes(loop.plan.terms);
  }

  get waitMs(): number {
    return Math.max(this.retryAt - this.now, this.loop.ctx.session.endpoint.holdLeftMs(), 0);
  }

  get isWithoutModel(): boolean {
    return this.standsIn && (this.waitMs > 0 || this.isSpent || spendingLimit(this.loop) !== undefined);
  }

  get dueAt(): number {
    const { terms, schedule } = this.loop.plan;
    if (!terms.follow || !this.trouble.unanswered) return Infinity;
    const { waitMs } = this;
    return Math.max(waitMs > 0 ? this.now + waitMs : 0, this.lastTryAt + schedule.gapMs);
  }

  newsForModel(): News | undefined {
    const { unanswered } = this.trouble;
    this.offered = unanswered && !this.isWithoutModel ? asNews(unanswered) : undefined;
    return this.offered;
  }

  async act(ctx: LoopContext, news: News, run: (news: News) => Promise<Work>): Promise<Work> {
    const isFresh = news !== this.offered;
    if (this.isWithoutModel) return isFresh ? this.show(ctx, news) : { outcome: done(), standsIn: true };
    let showing: Promise<Work> | undefined;
    const show = () => {
      if (isFresh && this.standsIn) showing ??= this.show(ctx, news);
      return showing;
    };
    // A model that has failed may take minutes to fail again, so the user comes first.
    if (this.trouble.unanswered) await show();

    const { unanswered } = this.trouble;
    this.lastTryAt = this.now;
    const patience = setTimeout(() => show()?.catch(() => {}), PATIENCE_MS);
    const work = await run(unanswered ? asNews(unanswered) : news).finally(() => clearTimeout(patience));
    await showing;
    if (work.outcome.status === "done") this.trouble.unanswered = undefined;
    const isRefused = work.ending?.kind === "budget" || work.ending?.kind === "unpriced";
    const isUnanswered = work.outcome.status === "failed" || isRefused;
    if (!this.standsIn || !isUnanswered) return work;

    const instead = await show();
    if (!isRefused) return work;
    this.goOnAlone(work.ending);
    return { outcome: done(), ...instead, standsIn: true, usage: work.usage };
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

  /** Shows and rings the news as it is. It is then dealt with, except that the model has yet to get it. */
  private async show(ctx: LoopContext, news: News): Promise<Work> {
    const { plan } = this.loop;
    const outcome = await news.show?.(ctx);
    const text = outcome?.status === "done" ? outcome.text : "";
    // Under --notify-if, the model might have rung for a first look.
    const isWorthRinging = plan.terms.notifyIf || (plan.terms.notify && news.change !== undefined);
    if (isWorthRinging) ring(this.loop, { kind: "news", headline: headlineOf(text, news.isDiff) });
    if (!this.isSpent) this.trouble.unanswered = withNews(this.trouble.unanswered, news);
    news.settle?.();
    news.settle = undefined;
    return { outcome: done(text), showsNews: true, standsIn: true };
  }

  private goOnAlone(limit: Ending | undefined): void {
    if (!limit || this.isSpent) return;
    this.isSpent = true;
    this.trouble.unanswered = undefined;
    this.tell("warning", { kind: "without_model", limit });
  }

  private tell(level: "info" | "warning", alert: Alert): void {
    const { loop } = this;
    notify(loop.ctx, level, describeAlert(loop.ctx.session.wording, alert, infoOf(loop)));
    if (rings(loop.plan.terms)) ring(loop, alert);
  }
}
