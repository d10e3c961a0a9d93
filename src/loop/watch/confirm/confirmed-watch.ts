import type { Condition, Summary } from "../../../events/facts.js";
import type { LoopConfig } from "../../../events/loop-config.js";
import { describeSummary } from "../../../messages/summary.js";
import { briefOf, Failure } from "../../../system/failure.js";
import { oneLine } from "../../../system/text/plain-text.js";
import { now } from "../../../system/time/duration.js";
import type { LoopContext } from "../../base/context.js";
import type { LookResult } from "../../base/tick.js";
import { FailedCommand } from "../../output/command.js";
import { keyOf } from "../failing.js";
import { type Comparison, WatchObserver } from "../watch.js";
import { newsOfLooks, newsOfNote } from "../watch-news.js";
import type { Confirmation } from "./confirmation.js";
import { waysBackAfter } from "./ways-back.js";

const MAX_LINE_LENGTH = 150;
/** Looks that fail agree with each other whatever they print, and in an outage so do looks that work. */
const [FAILING, WORKING] = ["failing", "working"];

/** A watch under --confirm. A look that differs, or that fails, is held back as a blip until enough follow it. */
export class ConfirmedWatch extends WatchObserver {
  constructor(
    config: LoopConfig,
    private readonly confirmation: Confirmation,
  ) {
    super(config);
  }

  override async look(ctx: LoopContext): Promise<LookResult> {
    const rollBack = this.checkpoint();
    const lookedAt = now();
    const seen = await this.check.timed(() => this.lookAndCompare(ctx), this.leastHangMs);
    const blip =
      seen instanceof Failure ? this.onFailure(ctx, seen, lookedAt) : await this.onOutput(ctx, seen, lookedAt);
    if (blip) {
      // A filter must not learn from a blip, or it would take the way back for a change.
      rollBack();
      this.stillness?.onBlip();
    }
    // Unanswered news waits while the command hangs, as a timeout leaves no time for a run.
    return { blip, holdsNews: seen instanceof Failure || this.outages.current?.hasOutput === false };
  }

  /** A look that hangs takes the place of those that would have followed it, so it has to last as long as they would. */
  private get leastHangMs(): number {
    const { streak, needed } = this.confirmation;
    const looksToCome = needed - 1 - streak.counts.differing;
    // From cron, or on a calendar, the time until the next look is not known, and only a timeout counts.
    const { intervalMs, count, timeoutMs } = this.config;
    const gapMs = intervalMs === undefined || count === 1 ? 2 * timeoutMs : intervalMs;
    return looksToCome * gapMs;
  }

  /** Throws the failure, unless it is only a blip. */
  private onFailure(ctx: LoopContext, failure: Failure, lookedAt: string): Summary {
    const { confirmation } = this;
    const met = failure instanceof FailedCommand ? failure.condition : undefined;
    const condition = confirmation.countInLook(met, true);
    confirmation.onUnjudgedLook();
    const { since } = confirmation.streak.addAgreeing(FAILING, lookedAt);
    const isBlip = this.isTooEarly(condition) && !this.outages.current;
    if (isBlip) return this.addBlip(ctx, { line: oneLine(briefOf(failure), MAX_LINE_LENGTH) });

    confirmation.streak.reset();
    throw new FailedCommand(this.check.noteFailure(ctx, failure, since), condition);
  }

  private async onOutput(
    ctx: LoopContext,
    comparison: Comparison | undefined,
    lookedAt: string,
  ): Promise<Summary | undefined> {
    const { confirmation, baseline } = this;
    const condition = confirmation.countInLook(comparison?.condition);
    if (!comparison) return undefined;
    const isRecovery = this.outages.current !== undefined && !comparison.failure;
    if (!comparison.isNews && !isRecovery) {
      await this.record(ctx, comparison, condition, lookedAt);
      this.countSame(ctx, comparison);
      return undefined;
    }

    this.noteMovement(ctx, comparison);
    const key = keyOf(comparison.looks);
    const agreeing = this.countAgreeing(comparison, key, lookedAt);
    // An all clear takes looks that agree, while any mix of looks that differ is trouble.
    const isWayBack = isRecovery || (!comparison.failure && confirmation.waysBack.includes(key));
    const isTooEarly = isWayBack ? !condition && agreeing.count < confirmation.needed : this.isTooEarly(condition);
    if (isTooEarly && baseline && !confirmation.judgesEachLook) {
      confirmation.onUnjudgedLook();
      return this.addBlip(ctx, this.blipOf(ctx, comparison), isWayBack ? agreeing.count : undefined);
    }

    if (baseline) confirmation.waysBack = waysBackAfter(confirmation.waysBack, keyOf(baseline), key);
    confirmation.onConfirmedChange();
    await this.record(ctx, comparison, condition, agreeing.since);
    return undefined;
  }

  /** Looks that differ from each other too are output that keeps changing, though they make only one change. */
  private noteMovement(ctx: LoopContext, comparison: Comparison): void {
    const { differing, lastBlip } = this.confirmation.streak.counts;
    if (!this.stillness || differing === 0) return;
    const line = describeSummary(ctx.session.wording, this.blipOf(ctx, comparison), MAX_LINE_LENGTH);
    if (line !== lastBlip) this.stillness.onChange();
  }

  private countAgreeing({ failure }: Comparison, key: string, lookedAt: string): { count: number; since: string } {
    const { streak } = this.confirmation;
    return failure
      ? streak.addAgreeing(FAILING, lookedAt)
      : streak.addAgreeing(this.outages.current ? WORKING : key, now());
  }

  /**
   * Whether a look that differs is still a blip. A first look is never held back, because it has nothing to differ from,
   * and nor is one that has confirmed a condition.
   */
  private isTooEarly(confirmed: Condition | undefined): boolean {
    const { streak, needed } = this.confirmation;
    return this.baseline !== undefined && !confirmed && streak.counts.differing + 1 < needed;
  }

  private addBlip({ session }: LoopContext, blip: Summary, times?: number): Summary {
    const { streak, needed } = this.confirmation;
    streak.addDiffering(describeSummary(session.wording, blip, MAX_LINE_LENGTH));
    return { ...blip, unconfirmed: { times: times ?? streak.counts.differing, needed } };
  }

  private countSame(ctx: LoopContext, { looks }: Comparison): void {
    const { streak } = this.confirmation;
    const { wording } = ctx.session;
    const kind = streak.addSame();
    if (!kind) return;
    const seen = looks.map(({ output }) => output);
    const current = newsOfLooks(this.config, seen);
    const output = this.check.summaryOf(ctx, looks);
    // A plain arrow would say that the output is now as on its right.
    const bothWays = streak.counts.lastBlip.replaceAll(" → ", " ⇄ ");
    const detail = kind === "flapping" ? bothWays : describeSummary(wording, output, MAX_LINE_LENGTH);
    this.journal.record({ ...newsOfNote(wording, current, { kind, detail }), check: this.outages.ongoing });
  }

  private blipOf(ctx: LoopContext, comparison: Comparison): Summary {
    if (!comparison.isNews) return { line: ctx.session.wording.checkWorks };
    const { change = "" } = this.newsOf(comparison);
    return this.check.newsLineFor(ctx).ofEntry({ text: change, isDiff: true }, MAX_LINE_LENGTH);
  }
}
