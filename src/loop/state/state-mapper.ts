import { showNotice } from "../../chat/context.js";
import { addUsage, NO_USAGE } from "../../chat/usage.js";
import type { LoopRun, Step, Usage } from "../../events/events.js";
import { now } from "../../system/time/duration.js";
import { isByUser } from "../base/reasons.js";
import type { Loop } from "../core/loop.js";
import { NO_PROGRESS } from "../core/progress.js";
import type { Piece } from "../filters/kinds/ranking.js";
import { shortened, shortenedSteps } from "../history/shorten.js";
import type { Undelivered } from "../notify/outbox.js";
import { commandsOf, conditionsOf } from "../parse/spec.js";
import { infoOf } from "../report/info.js";
import { type SavedProgress, type SavedRun, type SavedState, VERSION } from "./format.js";
import { conditionToResume, runToResume, ticksOf } from "./resume.js";

const MAX_ROW_TEXT_BYTES = 4096;

type Seen = Pick<SavedState, "observed" | "journal">;

/** Converts a running loop into the content of its files, and back. */
export class StateMapper {
  /** What the request under way is expected to cost. */
  inFlight?: Usage;
  /** The tool calls of the tick under way. */
  calls?: Step[];
  private createdAt = now();
  /** The usage from before the limits last started afresh. */
  private spentBefore = NO_USAGE;
  /** A copy of what the observer had seen, taken before it closed. */
  private lastSeen?: Seen;
  /** The time and the history rows of the last whole state, which the progress file adds to. */
  private whole = { savedAt: "", rows: new Set<LoopRun>() };

  constructor(private readonly loop: Loop) {}

  /** The rows from the first iteration that has changed on. They replace all of those in the whole state. */
  get rowsSinceWhole(): LoopRun[] {
    const { rows } = this.loop.history;
    const from = rows.find((row) => !this.whole.rows.has(row))?.iteration ?? Infinity;
    return rows.filter(({ iteration }) => iteration >= from);
  }

  get waitingLines(): readonly Piece[] {
    return this.lastSeen?.observed.followed?.lines ?? this.loop.plan.observer.waitingLines;
  }

  restore(saved: SavedState): void {
    const { loop } = this;
    const { config, observer } = loop.plan;
    const run = runToResume(saved, config);
    this.restoreRun(saved, run);
    if (saved.journal) observer.journal?.restore({ ...saved.journal, condition: conditionToResume(saved, config) });
    observer.restore(loop.ctx, saved.observed);
    if (run) showNotice(loop.ctx, "info", loop.ctx.session.wording.resumesAfter(ticksOf(run)));
  }

  /** Restores a loop that stays ended. Its observer is never opened, so what it had seen is kept unchanged. */
  restoreEnded(saved: SavedState): void {
    const { loop } = this;
    const { failure } = saved.run.ending ?? {};
    this.restoreRun(saved, saved.run);
    if (failure) loop.restoreProgress({ ...loop.progress, lastOutcome: failure });
    this.lastSeen = { observed: saved.observed, journal: saved.journal };
    showNotice(loop.ctx, "info", loop.ctx.session.wording.staysEnded);
  }

  /** Copies what the observer has seen, because the loop is still saved after the observer closes. */
  freezeSeen(): void {
    this.lastSeen = this.seen();
  }

  /** Frees that copy, because an ended loop stays in memory so that it can be looked up. */
  forgetSeen(): void {
    this.lastSeen = undefined;
  }

  toState(undelivered: Undelivered): SavedState {
    const { ctx, plan, progress, history, health } = this.loop;
    const { config } = plan;
    const { lastAnswer } = progress;
    this.whole = { savedAt: now(), rows: new Set(history.rows) };
    return {
      v: VERSION,
      folder: ctx.session.settings.cwd,
      commands: commandsOf(config),
      prompt: config.body,
      line: config.line ?? "",
      name: config.name,
      callsModel: plan.body.callsModel,
      isPrivate: config.context === "fresh",
      createdAt: this.createdAt,
      savedAt: this.whole.savedAt,
      startsAt: config.at,
      run: this.run(),
      spent: this.spentBefore,
      lastAnswer: lastAnswer && { ...lastAnswer, at: lastAnswer.at.toISOString() },
      lastNotified: this.loop.notifier?.lastNotified,
      lastNews: this.loop.notifier?.lastNews,
      hasToldOfOutage: this.loop.notifier?.hasToldOfOutage,
      history: shortenAll(history.rows),
      ...undelivered,
      trouble: health.counts,
      confirmation: plan.confirmation?.save(),
      conditions: conditionsOf(config),
      ...this.seen(),
    };
  }

  toProgress(): SavedProgress {
    return {
      addsTo: this.whole.savedAt,
      savedAt: now(),
      run: this.run(),
      rows: shortenAll(this.rowsSinceWhole),
      trouble: this.loop.health.counts,
      confirmation: this.loop.plan.confirmation?.save(),
    };
  }

  /** Restores the counts, the spending and the history. Without `run`, the loop's limits start afresh. */
  private restoreRun(saved: SavedState, run: SavedRun | undefined): void {
    const { loop } = this;
    const { config, schedule, confirmation } = loop.plan;
    const lastAnswer = saved.lastAnswer && { ...saved.lastAnswer, at: new Date(saved.lastAnswer.at) };
    loop.restoreProgress({
      ...NO_PROGRESS,
      ...(run && { tally: run.tally, completed: ticksOf(run), modelRuns: run.modelRuns }),
      lastAnswer,
      lastOutcome: { status: "done", text: lastAnswer?.text ?? "", exitCode: lastAnswer?.exitCode },
    });
    if (run && !config.at) schedule.clock.skip(run.elapsedMs);
    loop.meter.restore(run?.usage ?? NO_USAGE);
    this.restoreHistory(saved);
    if (loop.notifier) {
      loop.notifier.lastNotified = saved.lastNotified;
      loop.notifier.lastNews = saved.lastNews;
      loop.notifier.hasToldOfOutage = saved.hasToldOfOutage ?? false;
    }
    loop.health.restore(saved.trouble);
    if (saved.confirmation) confirmation?.restore(saved.confirmation, run !== undefined);

    const lastRunsUsage = addUsage(saved.run.usage, saved.run.inFlight ?? NO_USAGE);
    this.spentBefore = run ? saved.spent : addUsage(saved.spent, lastRunsUsage);
    this.createdAt = saved.createdAt;
  }

  private restoreHistory({ history, run, savedAt }: SavedState): void {
    const { loop } = this;
    const hasLostTick = run.inFlight !== undefined;
    // The lost tick takes the number before the next tick's, whether or not it counts toward --count.
    loop.history.restore(history, loop.progress.completed - (hasLostTick ? 1 : 0));
    if (hasLostTick) loop.history.addLostTick(loop.progress.completed, savedAt, run.calls);
  }

  private seen(): Seen {
    const { observer } = this.loop.plan;
    return this.lastSeen ?? { observed: observer.save(), journal: observer.journal?.save() };
  }

  private run(): SavedRun {
    const { loop } = this;
    const { progress, ending } = loop;
    // A loop that is stopped because the session closes has not ended, and resumes at its next start.
    const isCutOff = ending !== undefined && isByUser(ending) && loop.ctx.session.host.closed.aborted;
    const hasEnded = ending !== undefined && loop.state === "ended" && !isCutOff;
    const failure = loop.health.openFailure;
    return {
      tally: progress.tally,
      modelRuns: progress.modelRuns,
      usage: loop.meter.usage,
      elapsedMs: Math.max(0, Math.round(loop.plan.schedule.clock.elapsed())),
      inFlight: this.inFlight,
      calls: this.calls && shortenedSteps(this.calls, MAX_ROW_TEXT_BYTES),
      ending: hasEnded ? { kind: ending.kind, why: infoOf(loop).why, facts: ending, failure } : undefined,
    };
  }
}

const shortenAll = (rows: readonly LoopRun[]) => rows.map((row) => shortened(row, MAX_ROW_TEXT_BYTES));
