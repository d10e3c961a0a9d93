import { showNotice } from "../../../chat/context.js";
import type { Condition, Summary } from "../../../events/facts.js";
import type { LoopConfig } from "../../../events/loop-config.js";
import type { Wording } from "../../../messages/en.js";
import { describeReason } from "../../../messages/loop.js";
import { describeSummary } from "../../../messages/summary.js";
import type { LoopContext } from "../../base/context.js";
import type { Notifier } from "../../base/notifier.js";
import type { Tick } from "../../base/tick.js";
import { conditionsOf, observes } from "../../parse/spec.js";
import { Streak, type StreakCounts } from "./streak.js";

/** A condition, and how many times in a row it has held. */
interface Held {
  condition: Condition;
  times: number;
  /** A watch's judgement has outlasted a confirmed change, so the model now judges every look that differs. */
  judgesEachLook?: boolean;
}

export interface SavedConfirmation {
  streak: StreakCounts;
  waysBack: string[];
  /** The options under which the conditions below have held. */
  conditions: string;
  inLooks?: Held;
  inRuns?: Held;
}

/** Keeps the counts of --confirm. `ConfirmedWatch` reports looks to it, and `review` counts what runs find. */
export class Confirmation {
  readonly streak = new Streak();
  /** The keys of the outputs that the watch has left, oldest first. */
  waysBack: string[] = [];
  /** Called when a condition has ceased to hold, so that --state saves that before a crash can undo it. */
  onCountLost?: () => void;
  /** The condition that the watched output has met in the latest looks. */
  private inLooks?: Held;
  /** The condition that the latest runs of the prompt or command have met. */
  private inRuns?: Held;
  private hasBlipSinceNews = false;

  constructor(
    readonly needed: number,
    private readonly config: LoopConfig,
  ) {}

  /** Counts the condition that a look has met, if any. Returns it once it has held for long enough. */
  countInLook(condition: Condition | undefined, hasFailed = false): Condition | undefined {
    const before = this.inLooks?.times ?? 0;
    this.inLooks = heldAfter(this.inLooks, condition, hasFailed);
    if ((this.inLooks?.times ?? 0) < before) this.onCountLost?.();
    return condition && this.confirmed(this.inLooks);
  }

  get judgesEachLook(): boolean {
    return this.inRuns?.judgesEachLook === true;
  }

  /** A look that the model has not judged, as a blip or a failure, breaks the row of its judgement. */
  onUnjudgedLook(): void {
    this.hasBlipSinceNews = true;
    if (!this.inRuns?.times) return;
    this.inRuns = { ...this.inRuns, times: 0 };
    this.onCountLost?.();
  }

  onConfirmedChange(): void {
    this.hasBlipSinceNews = false;
    this.streak.reset();
    // Output that changes on every look has blips between any two runs, and could never be judged in a row.
    this.inRuns &&= { ...this.inRuns, judgesEachLook: true };
  }

  /** Returns the tick without its run's condition, unless that has held for long enough. */
  review(tick: Tick, ctx: LoopContext, notifier: Notifier | undefined): Tick {
    if (tick.result === "cancelled") return tick;
    const reviewed = observes(this.config) ? this.reviewWatch(tick) : this.reviewPlain(tick, ctx, notifier);
    const waiting = this.inLooks ?? this.inRuns;
    // The user has just seen output that meets the condition, and would wonder why the loop goes on.
    if (waiting && waiting.times < this.needed && !reviewed.condition && tick.result === "ran") {
      const { wording } = ctx.session;
      showNotice(ctx, "info", describeSummary(wording, this.blipOf(wording, waiting)));
    }
    return reviewed;
  }

  save(): SavedConfirmation {
    const { streak, waysBack, conditions, inLooks, inRuns } = this;
    return { streak: streak.counts, waysBack, conditions, inLooks, inRuns };
  }

  restore(saved: SavedConfirmation, isResumed: boolean): void {
    this.streak.counts = saved.streak;
    this.waysBack = saved.waysBack;
    // A loop that starts afresh must not end on old ticks, unless it is too short to confirm anything alone, as from cron.
    const { count = Infinity } = this.config;
    const continuesCount = isResumed || count < this.needed;
    if (!continuesCount || saved.conditions !== this.conditions) return;
    this.inLooks = saved.inLooks;
    this.inRuns = saved.inRuns;
  }

  /** A watch asks the model only on news, so its judgement for --until-true stands while the output stays the same. */
  private reviewWatch(tick: Tick): Tick {
    const isJudged = tick.condition?.kind === "judged";
    const isUnchanged = tick.result === "skipped" && !tick.blip;
    if (tick.news) this.inRuns = heldAfter(this.inRuns, isJudged ? tick.condition : undefined);
    else if (isUnchanged) this.inRuns = heldAfter(this.inRuns, this.inRuns?.condition);
    // A blip can also come while the model is judging the look before it.
    if (tick.news && this.hasBlipSinceNews) this.onUnjudgedLook();
    const ofLook = isJudged ? undefined : tick.condition;
    const judgement = this.confirmed(this.inRuns);
    // A judgement ends the loop only once, or every later run from cron would report it again.
    if (judgement) this.inRuns = undefined;
    return { ...tick, condition: ofLook ?? judgement };
  }

  /** In a loop that watches nothing, a blip is a tick that meets a condition. */
  private reviewPlain(tick: Tick, ctx: LoopContext, notifier: Notifier | undefined): Tick {
    const { streak } = this;
    const { wording } = ctx.session;
    this.inRuns = heldAfter(this.inRuns, tick.condition, tick.result === "failed");
    if (tick.result === "failed" && !tick.condition) return tick;
    if (this.confirmed(this.inRuns)) {
      streak.reset();
      return tick;
    }
    if (this.inRuns) {
      const blip = this.blipOf(wording, this.inRuns);
      streak.addDiffering(blip.line);
      return { ...tick, condition: undefined, blip };
    }
    const kind = streak.addSame();
    const note = kind && wording.notes[kind](kind === "flapping" ? streak.counts.lastBlip : "");
    if (note) {
      showNotice(ctx, "warning", note);
      notifier?.add({ note });
    }
    return tick;
  }

  private confirmed(held: Held | undefined): Condition | undefined {
    return held && held.times >= this.needed ? held.condition : undefined;
  }

  private blipOf(w: Wording, { condition, times }: Held): Summary {
    return { line: describeReason(w, condition), unconfirmed: { times, needed: this.needed } };
  }

  private get conditions(): string {
    return conditionsOf(this.config) + (this.config.untilTrue ?? "");
  }
}

/** Adds one tick to a count. Another kind of condition starts it again, so --until and --fail-on never add up. */
function heldAfter(before: Held | undefined, condition: Condition | undefined, hasFailed = false): Held | undefined {
  // A failure is no sign of recovery, so an outage that mixes errors with timeouts still confirms --fail-on.
  if (!condition) return hasFailed && before?.condition.kind === "fail_on" ? before : undefined;
  const isSameKind = before?.condition.kind === condition.kind;
  return isSameKind ? { ...before, condition, times: before.times + 1 } : { condition, times: 1 };
}
