import { showNotice } from "../../chat/context.js";
import type { TranscriptEntry } from "../../chat/transcript/format.js";
import type { Condition, Ending, IgnoredValues } from "../../events/facts.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { describeLearned } from "../../messages/status.js";
import { Failure } from "../../system/failure.js";
import { formatWait, now } from "../../system/time/duration.js";
import type { LoopContext } from "../base/context.js";
import type { Finding, LookResult, News } from "../base/tick.js";
import type { ChangeFilter, Difference } from "../filters/filter.js";
import { NoiseFilter } from "../filters/noise/filter.js";
import { Stillness } from "../filters/stillness.js";
import { Journal } from "../journal/journal.js";
import { type EndCheck, type Observed, Observer } from "../journal/observer.js";
import type { Outages } from "../journal/outages.js";
import { highestPriority } from "../output/conditions.js";
import { describeChange } from "../output/diff.js";
import type { Look } from "../output/look.js";
import { isSameAsMerged } from "../output/merged.js";
import { restoreLook, type SavedLook, saveLook } from "../output/saved-look.js";
import { type CommandOutput, conditionOn, isSameOutput } from "../output/scan.js";
import { Check } from "./check.js";
import { WatchedCommands } from "./commands.js";
import { describeFailedStage, hasFailed, isSameFailure, keyOf, reasonOfFailure } from "./failing.js";
import { NoiseHinter } from "./hint.js";
import { newsOfLooks, newsOfNote } from "./watch-news.js";

/** One look at each command, compared with the baseline. */
export interface Comparison {
  looks: Look[];
  differences: (Difference | undefined)[];
  condition?: Condition;
  /** Why the check has failed, if it has. */
  failure?: string;
  /** The check has begun or ceased to exit with a failure. */
  isNewState: boolean;
  /** The look differs from the baseline, or is the first. */
  isNews: boolean;
  /** What the look adds to the transcript, if it is news. */
  entries: TranscriptEntry[];
}

/** Compares output from tick to tick: of the --watch commands, or under --changes, of the looped command. */
export class WatchObserver extends Observer {
  override readonly journal = new Journal();
  override readonly outages: Outages;
  protected readonly check: Check;
  private readonly commands: WatchedCommands;
  /** The looks that new ones are compared with, which are the last that were news. */
  protected baseline?: Look[];
  /** There is one filter for each command, or none if every change is news. */
  protected filters: ChangeFilter[] = [];
  /** This is set where a model judges the output. */
  protected readonly stillness?: Stillness;
  private latest?: Look[];
  private ignoredValuesAtEnd?: IgnoredValues;
  private id = 0;
  private hinter?: NoiseHinter;

  constructor(protected readonly config: LoopConfig) {
    super();
    this.commands = new WatchedCommands(config);
    this.check = new Check(config, this);
    this.outages = this.check.outages;
    this.stillness = stillnessFor(config);
  }

  override async open(_ctx: LoopContext, id: number): Promise<void> {
    const { config } = this;
    const commands = this.commands.lines;
    this.id = id;
    this.hinter = new NoiseHinter(config);
    if (config.ignoreDrift) {
      const { DriftFilter } = await import("../filters/drift/filter.js");
      this.filters = commands.map(() => new DriftFilter(wordsForModel(config)));
    } else if (config.ignoreNoise) this.filters = commands.map(() => new NoiseFilter());
  }

  override async look(ctx: LoopContext): Promise<LookResult> {
    const lookedAt = now();
    const seen = await this.check.timed(() => this.lookAndCompare(ctx));
    if (seen instanceof Failure) throw this.check.noteFailure(ctx, seen, lookedAt);
    if (seen) await this.record(ctx, seen, seen.condition, seen.failure ? lookedAt : now());
    return {};
  }

  override async differs(ctx: LoopContext): Promise<boolean> {
    const rollBack = this.checkpoint();
    const comparison = await this.lookAndCompare(ctx);
    rollBack();
    return comparison?.isNews ?? true;
  }

  override news(): News | undefined {
    return this.journal.news();
  }

  /** A condition that no tick has met yet ends the loop only after one more, so that the model can answer it. */
  override reasonToEnd({ tick, limit }: EndCheck): Ending | undefined {
    return tick?.condition || limit ? highestPriority(this.condition, tick?.condition) : undefined;
  }

  /**
   * Runs the commands and compares their output with the baseline.
   * Under --until-ok, a command that cannot run yet gives undefined.
   */
  protected async lookAndCompare(ctx: LoopContext): Promise<Comparison | undefined> {
    const { config, baseline, commands } = this;
    const entries: TranscriptEntry[] = [];
    const looks = await commands.run({ ...ctx, record: (entry) => entries.push(entry) }, !baseline);
    const seen = looks.map(({ output }) => output);
    const condition = conditionOn(seen, config);
    // A command that cannot run is an error. Its output is never shown, so it would look like a quiet watch.
    const notRun = config.changes || condition ? undefined : seen.find(({ couldNotRun }) => couldNotRun);
    if (notRun) commands.failUnlessUntilOk(notRun);
    for (const run of seen) commands.warnAbout(ctx, run, !baseline);
    if (notRun) return undefined;

    const differences = looks.map((look, index) => this.differenceOf(look, index));
    // Output that newly meets a condition is news, even if the filters would ignore the change.
    const isNewCondition = condition !== undefined && condition.kind !== this.baselineCondition?.kind;
    // A stage of a pipe can begin or cease to fail with no change in the output.
    const failure = reasonOfFailure(seen);
    const isNewState = (failure !== undefined) !== Boolean(this.outages.current?.hasOutput);
    const isNews = !baseline || differences.some(Boolean) || isNewCondition || isNewState;
    return { looks, differences, condition, failure, isNewState, isNews, entries };
  }

  /** Returns a function that makes the filters forget the looks that they compare from now on. */
  protected checkpoint(): () => void {
    const rollBacks = this.filters.map((filter) => filter.checkpoint?.());
    return () => {
      for (const rollBack of rollBacks) rollBack?.();
    };
  }

  protected newsOf({ looks, differences, condition, isNewState }: Comparison): Finding {
    const { config, baseline } = this;
    const seen = looks.map(({ output }) => output);
    const diffOf = (output: CommandOutput, index: number) => {
      const difference = differences[index];
      if (difference) return describeChange(difference.before, output, difference.pairing) + (difference.notes ?? "");
      const before = baseline?.[index]?.output;
      return condition && before ? describeChange(before, output) : "";
    };
    const diffs = seen.map((output, index) => {
      const diff = diffOf(output, index);
      // A note says why a command has begun to fail, where its diff does not.
      const reason = isNewState && (describeFailedStage(output) || (!diff && reasonOfFailure([output])));
      return reason ? `${diff}[${reason}]\n` : diff;
    });
    return newsOfLooks(config, seen, baseline && diffs, condition);
  }

  /** Writes a look to the journal. One that is news becomes the baseline. It has failed or worked `since` that time. */
  protected async record(
    ctx: LoopContext,
    comparison: Comparison,
    condition: Condition | undefined,
    since: string,
  ): Promise<void> {
    const { outages } = this;
    const { looks, differences, failure, isNews, entries } = comparison;
    const followsHang = outages.current?.hasOutput === false;
    this.check.noteOutput(ctx, looks, failure, since);
    const hasMoved = this.stillness !== undefined && this.hasMoved(comparison);
    if (hasMoved) this.stillness?.onChange();
    if (this.filters.length > 0) {
      this.latest = looks;
      this.onLearned?.();
    }
    if (!isNews) {
      this.hinter?.onQuietLook();
      this.journal.record(hasMoved ? undefined : this.newsOfStillness(ctx, looks), condition);
      return;
    }

    const newState = outages.takeChange();
    const isOnlyFailures = looks.every(({ output }, index) => !differences[index] || hasFailed(output));
    const isFamiliar = failure !== undefined && (outages.addOutput(keyOf(looks)) || followsHang);
    const isRepeat = (isFamiliar && !newState && isOnlyFailures) || undefined;
    const news = { ...this.newsOf(comparison), check: newState ?? outages.ongoing, isRepeat };
    this.setBaseline(looks);
    this.journal.record(news, condition);

    for (const entry of entries) ctx.record(entry);
    const learned = joinIgnoredValues(differences.flatMap((difference) => difference?.learned ?? []));
    if (learned.count > 0) showNotice(ctx, "info", describeLearned(ctx.session.wording, learned, this.id));
    const hint = condition ? undefined : await this.hinter?.hintFor(looks);
    if (hint) showNotice(ctx, "info", ctx.session.wording.noisy(hint));
    this.hinter?.onNews(looks);
  }

  /** Under --ignore-drift a look with no news need not be still, and one with news can be. */
  private hasMoved({ looks, isNews }: Comparison): boolean {
    const { config, baseline, latest } = this;
    if (!config.ignoreDrift) return isNews && baseline !== undefined;
    return latest?.some(({ output }, index) => !isSameOutput(output, (looks[index] as Look).output)) ?? false;
  }

  private newsOfStillness({ session }: LoopContext, looks: Look[]): Finding | undefined {
    const stillMs = this.stillness?.onQuietLook();
    if (stillMs === undefined) return undefined;
    const seen = looks.map(({ output }) => output);
    const note = { kind: "still", detail: formatWait(stillMs) } as const;
    return { ...newsOfNote(session.wording, newsOfLooks(this.config, seen), note), check: this.outages.ongoing };
  }

  override ignoredValues(): IgnoredValues {
    return (
      this.ignoredValuesAtEnd ?? joinIgnoredValues(this.filters.flatMap((filter) => filter.ignoredValues?.() ?? []))
    );
  }

  override save(): Observed {
    const { wallTimeAtZero } = this.commands.clock;
    const watched = this.baseline?.map((baselineLook, index) => {
      const last = this.latest?.[index] ?? baselineLook;
      const drift = this.filters[index]?.save?.();
      return {
        told: saveLook(baselineLook, wallTimeAtZero),
        last: last === baselineLook ? undefined : saveLook(last, wallTimeAtZero),
        drift,
      };
    });
    return {
      watched,
      stillness: this.stillness?.counts,
      lookTimes: this.check.times.recent,
      outages: this.outages.save(),
    };
  }

  override restore({ session }: LoopContext, { watched, stillness, lookTimes = [], outages }: Observed): void {
    const { config } = this;
    const { lines: commands, clock } = this.commands;
    if (outages) this.outages.restore(outages);
    this.check.times.recent = lookTimes;
    if (watched?.length !== commands.length) return;
    const restore = (saved: SavedLook, index: number) =>
      restoreLook(saved, clock.wallTimeAtZero, commands[index] as string, config, session);
    const baseline = watched.map(({ told }, index) => restore(told, index));
    const latest = watched.map(({ last }, index) => (last ? restore(last, index) : (baseline[index] as Look)));
    for (const [index, filter] of this.filters.entries()) {
      filter.restore(baseline[index] as Look, latest[index] as Look, watched[index]?.drift);
    }
    if (this.stillness && stillness) this.stillness.counts = stillness;
    this.baseline = baseline;
    this.latest = this.filters.length > 0 ? latest : undefined;
  }

  override close(): void {
    this.ignoredValuesAtEnd = this.ignoredValues();
    this.journal.clear();
    this.baseline = undefined;
    this.latest = undefined;
    this.filters = [];
    this.hinter = undefined;
  }

  /** The condition that the baseline already met. There is one only after a restart or under --confirm. */
  private get baselineCondition(): Condition | undefined {
    const seen = this.baseline?.map(({ output }) => output);
    return seen && conditionOn(seen, this.config);
  }

  /** Compares the look of the command at `index` with its baseline. */
  private differenceOf(look: Look, index: number): Difference | undefined {
    const filter = this.filters[index];
    const filtered = filter?.compare(look);
    const { output: before, isMerged } = this.baseline?.[index] ?? {};
    if (!before || (isMerged && isSameAsMerged(before, look.output))) return undefined;
    if (this.outages.current?.hasOutput && isSameFailure(before, look.output)) return undefined;
    if (filter) return filtered;
    return isSameOutput(before, look.output) ? undefined : { before };
  }

  private setBaseline(looks: Look[]): void {
    this.baseline = looks;
    for (const [index, filter] of this.filters.entries()) filter.setBaseline(looks[index] as Look);
  }
}

/**
 * A missed stillness would keep --until-true from ever holding, while under --notify-if one outage and its end are no
 * reason for another call.
 */
function stillnessFor({ untilTrue, notifyIf }: LoopConfig): Stillness | undefined {
  if (!untilTrue && !notifyIf) return undefined;
  return new Stillness(untilTrue ? 2 : 3);
}

const joinIgnoredValues = (each: IgnoredValues[]): IgnoredValues => ({
  count: each.reduce((sum, { count }) => sum + count, 0),
  first: each.flatMap(({ first }) => first),
});

const wordsForModel = ({ kind, body, untilTrue, notifyIf }: LoopConfig): string =>
  kind === "model" ? [body, untilTrue, notifyIf].join("\n") : "";
