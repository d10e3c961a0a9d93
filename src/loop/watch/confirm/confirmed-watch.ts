import type { Condition, Summary } from "../../../events/facts.js";
import type { LoopConfig } from "../../../events/loop-config.js";
import { describeSummary } from "../../../messages/summary.js";
import { briefOf, Failure } from "../../../system/failure.js";
import { oneLine } from "../../../system/text/plain-text.js";
import type { LoopContext } from "../../base/context.js";
import type { LookResult } from "../../base/tick.js";
import { FailedCommand } from "../../output/command.js";
import { safeWordsOf } from "../../wording/name.js";
import { NewsLine } from "../../wording/news-line.js";
import { type Comparison, WatchObserver } from "../watch.js";
import { newsOfLooks, newsOfNote } from "../watch-news.js";
import type { Confirmation } from "./confirmation.js";

const MAX_LINE_LENGTH = 150;

/** A watch under --confirm. A look that differs, or that fails, is held back as a blip until enough follow it. */
export class ConfirmedWatch extends WatchObserver {
  private newsLine?: NewsLine;

  constructor(
    config: LoopConfig,
    private readonly confirmation: Confirmation,
  ) {
    super(config);
  }

  override async look(ctx: LoopContext): Promise<LookResult> {
    const rollBack = this.checkpoint();
    const seen = await this.lookAndCompare(ctx).catch(keepFailure);
    const blip = seen instanceof Failure ? this.onFailure(ctx, seen) : await this.onOutput(ctx, seen);
    if (blip) {
      // A filter must not learn from a blip, or it would take the way back for a change.
      rollBack();
      this.stillness?.onBlip();
    }
    // Unanswered news waits while the command fails, as a timeout leaves no time for a run.
    return { blip, holdsNews: seen instanceof Failure || this.confirmation.isFailing };
  }

  /** Throws the failure, unless it is only a blip. */
  private onFailure(ctx: LoopContext, failure: Failure): Summary {
    const { confirmation } = this;
    const met = failure instanceof FailedCommand ? failure.condition : undefined;
    const condition = confirmation.countInLook(met, true);
    confirmation.onUnjudgedLook();
    const reason = oneLine(briefOf(failure), MAX_LINE_LENGTH);
    if (this.isTooEarly(condition) && !confirmation.isFailing)
      return this.addBlip(ctx, { line: ctx.session.wording.troubles.watch(reason) });

    confirmation.streak.reset();
    confirmation.isFailing = true;
    throw new FailedCommand(failure, condition);
  }

  private async onOutput(ctx: LoopContext, comparison: Comparison | undefined): Promise<Summary | undefined> {
    const { confirmation } = this;
    const condition = confirmation.countInLook(comparison?.condition);
    if (!comparison) return undefined;
    if (!comparison.isNews && !confirmation.isFailing) {
      await this.record(ctx, comparison, condition);
      this.countSame(ctx, comparison);
      return undefined;
    }

    // Looks that differ from each other too are output that keeps changing, though they make only one change.
    const { differing, lastBlip } = confirmation.streak.counts;
    const describe = () => describeSummary(ctx.session.wording, this.blipOf(ctx, comparison), MAX_LINE_LENGTH);
    const keepsChanging = this.stillness && differing > 0 && describe() !== lastBlip;
    if (keepsChanging) this.stillness?.onChange();
    if (this.isTooEarly(condition) && !confirmation.judgesEachLook) {
      confirmation.onUnjudgedLook();
      return this.addBlip(ctx, this.blipOf(ctx, comparison));
    }

    confirmation.onConfirmedChange();
    await this.record(ctx, comparison, condition);
    return undefined;
  }

  /**
   * Whether a look that differs is still a blip. A first look is never held back, because it has nothing to differ from,
   * and nor is one that has confirmed a condition.
   */
  private isTooEarly(confirmed: Condition | undefined): boolean {
    const { streak, needed } = this.confirmation;
    return this.baseline !== undefined && !confirmed && streak.counts.differing + 1 < needed;
  }

  private addBlip({ session }: LoopContext, blip: Summary): Summary {
    const { streak, needed } = this.confirmation;
    streak.addDiffering(describeSummary(session.wording, blip, MAX_LINE_LENGTH));
    return { ...blip, unconfirmed: { times: streak.counts.differing, needed } };
  }

  private countSame(ctx: LoopContext, { looks }: Comparison): void {
    const { streak } = this.confirmation;
    const { wording } = ctx.session;
    const kind = streak.addSame();
    if (!kind) return;
    const seen = looks.map(({ output }) => output);
    const current = newsOfLooks(this.config, seen);
    const text = seen.map(({ excerpt }) => excerpt).join("");
    const output = this.newsLineFor(ctx).ofEntry({ text, isDiff: false, exitCode: current.exitCode }, MAX_LINE_LENGTH);
    const detail = kind === "flapping" ? streak.counts.lastBlip : describeSummary(wording, output, MAX_LINE_LENGTH);
    this.journal.record(newsOfNote(wording, current, { kind, detail }));
  }

  private blipOf(ctx: LoopContext, comparison: Comparison): Summary {
    if (this.confirmation.isFailing) return { line: ctx.session.wording.recovered.watch };
    const { change = "" } = this.newsOf(comparison);
    return this.newsLineFor(ctx).ofEntry({ text: change, isDiff: true }, MAX_LINE_LENGTH);
  }

  /** The NewsLine is kept, because making one checks the command's words against the file system. */
  private newsLineFor({ session }: LoopContext): NewsLine {
    this.newsLine ??= new NewsLine(this.config, safeWordsOf(this.config, session.settings));
    return this.newsLine;
  }
}

/** Returns a caught Failure as a value. Anything else is thrown again, such as the user's stop. */
function keepFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  throw error;
}
