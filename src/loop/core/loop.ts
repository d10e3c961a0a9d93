import type { ModelChoice } from "../../chat/endpoint/endpoint.js";
import type { LoopInfo } from "../../events/events.js";
import type { Ending, Wait } from "../../events/facts.js";
import { now } from "../../system/time/duration.js";
import { Wakeup } from "../../system/time/wakeup.js";
import { askInFirstRun, contextOf, type LoopContext } from "../base/context.js";
import type { Notifier } from "../base/notifier.js";
import type { Persistence } from "../base/persistence.js";
import { isPause } from "../base/reasons.js";
import type { Tick } from "../base/tick.js";
import type { Body } from "../body/body.js";
import { BudgetMeter } from "../body/budget.js";
import { showBody } from "../body/command.js";
import { History } from "../history/history.js";
import { isScheduled } from "../parse/spec.js";
import { minIntervalMsOf } from "./checks.js";
import { Denials } from "./denials.js";
import { Health } from "./health.js";
import type { Plan } from "./plan.js";
import { advance, NO_PROGRESS, type Progress } from "./progress.js";

/**
 *   opening → waiting ⇄ running ⇄ queued (for the model)
 *                ↑↓
 *              paused          and from any of them, ended
 */
type Phase = "opening" | "waiting" | "running" | "queued" | "paused" | "ended";

/** The rest of the code gets this read-only type, so that only the loop's own methods change its state. */
export type Loop = Readonly<LoopMachine>;

let endedCount = 0;

/** One loop's state machine. */
export class LoopMachine {
  phase: Phase = "opening";
  progress = NO_PROGRESS;
  /** A stop or a pause that has been asked for, until the orchestrator has acted on it. */
  interruption?: Ending;
  ending?: Ending;
  /** The current run is on news that ends the loop. */
  isFinalRun = false;
  /** The number of ticks after which the loop ends. */
  count?: number;
  /** When the latest tick began, in ISO 8601. */
  tickBeganAt?: string;
  /** What the current run is waiting for. */
  waitingFor?: Wait;
  /** The look that began during a run, while it is under way. It can outlast its tick. */
  lateLook?: Promise<void>;
  /** The order in which loops ended: higher is later, and 0 means that it has not ended. */
  endRank = 0;
  /** Resolves when an ended loop has saved its state and closed its observer. */
  closed?: Promise<unknown>;
  ctx: LoopContext;
  model: ModelChoice = {};
  /** This is set under --notify and --notify-if. */
  notifier?: Notifier;
  /** This is set under --state. */
  persistence?: Persistence;
  readonly meter: BudgetMeter;
  readonly health: Health;
  readonly history: History;
  readonly denials = new Denials();
  /** When the last run began, on the schedule's clock. */
  lastRunAt = -Infinity;
  /** When the last tick began, and when the user wants an extra one, both on the schedule's clock. */
  private lastTickAt = -Infinity;
  private extraTickAt = Infinity;
  /**
   * The earliest time for a tick after a resume, because the minimum interval counts from the tick before the pause.
   */
  private notBefore = -Infinity;
  private readonly wakeup = new Wakeup();
  private readonly lifetime = new AbortController();
  /** Aborts the work in progress: first the opening of the loop, and later its runs. */
  private inFlight = this.lifetime;

  constructor(
    private readonly starter: LoopContext,
    readonly id: number,
    public plan: Plan,
  ) {
    this.count = plan.config.count;
    this.meter = new BudgetMeter(plan.config.budget);
    this.health = new Health(plan);
    this.ctx = contextOf(starter, id, plan.config);
    this.history = new History(plan.config, starter.session);
    const { journal } = plan.observer;
    if (journal) journal.onNews = (entry) => this.history.addNews(entry);
  }

  /** The time on the schedule's clock. */
  get now(): number {
    return this.plan.schedule.clock.elapsed();
  }

  get body(): Body {
    return this.health.modelLimit ? showBody : this.plan.body;
  }

  /** Aborts when the loop ends. */
  get ended(): AbortSignal {
    return this.lifetime.signal;
  }

  get state(): LoopInfo["state"] {
    return this.phase === "opening" || this.phase === "queued" ? "waiting" : this.phase;
  }

  get isActive(): boolean {
    return this.state === "waiting" || this.state === "running";
  }

  /** A pending interruption that aborts the current run, which is any but a pause. */
  get abortReason(): Ending | undefined {
    return this.isPausing ? undefined : this.interruption;
  }

  /** The loop has been asked to pause, and its current run has not finished. */
  get isPausing(): boolean {
    return this.interruption?.kind === "paused";
  }

  get dueAt(): number {
    const soonest = Math.min(this.plan.schedule.dueAt(), this.extraTickAt);
    return Math.max(soonest, this.notBefore);
  }

  /** Aborts when the user next interrupts the loop or asks for a tick, or when it pauses or ends. */
  get changed(): AbortSignal {
    return this.wakeup.signal;
  }

  /** These signals abort when a sleeping loop has to work out its wake-up time again. */
  get wakeSignals(): AbortSignal[] {
    return [this.changed, this.plan.schedule.moved.signal];
  }

  // The orchestrator calls the following methods, in this order.

  async open(cancel: AbortSignal): Promise<void> {
    try {
      cancel.throwIfAborted();
      this.interruption = this.persistence?.keptEnding;
      if (!this.interruption)
        await this.plan.observer.open({ ...this.ctx, signal: this.lifetime.signal }, this.id, cancel);
      this.persistence?.restore();
    } catch (error) {
      this.end();
      throw error;
    }
  }

  restoreProgress(progress: Progress): void {
    this.progress = progress;
  }

  begin(inFlight: AbortController): void {
    const { config, schedule } = this.plan;
    if (this.phase === "paused") {
      this.notBefore = this.lastTickAt + this.minIntervalMs;
      this.health.retryBy(this.notBefore);
      schedule.restart();
      // An interval starts again at once, while the calendar's next time can be days away.
      if (this.health.isFailing && schedule.pace.kind === "cron") this.extraTickAt = this.now;
    }
    this.health.begin();
    this.model = this.ctx.session.endpoint.choiceOf(config.model);
    this.inFlight = inFlight;
    this.ending = undefined;
    this.phase = "waiting";
  }

  beginTick(): void {
    this.tickBeganAt = now();
    this.history.beginTick(this.progress.completed + 1);
    this.activate();
  }

  /** Sets the count of a loop that runs once at a set time, so that an extra tick before then does not use up that run. */
  updateCount(isSlotLeft: boolean): void {
    const { config } = this.plan;
    if (config.count === 1 && isScheduled(config)) this.count = this.progress.completed + (isSlotLeft ? 2 : 1);
  }

  /** Marks the start of a look, or the end of a wait for the model. Either serves an extra tick that is asked for. */
  activate(): void {
    this.lastTickAt = this.now;
    this.dropExtraTick();
    this.phase = "running";
  }

  dropExtraTick(): void {
    this.extraTickAt = Infinity;
  }

  /** Marks the start of a run, and returns the function with which it may ask for approval. */
  beginRun(): LoopContext["ask"] {
    const isFirstInBackground = this.lastRunAt === -Infinity && this.plan.config.background;
    this.lastRunAt = this.now;
    this.isFinalRun = this.plan.observer.condition !== undefined;
    this.denials.beginRun();
    this.history.beginRun();
    return isFirstInBackground ? askInFirstRun(this.starter, this.id) : this.ctx.ask;
  }

  queue(): void {
    this.phase = "queued";
  }

  setLateLook(look: Promise<void>): void {
    this.lateLook = look.finally(() => {
      this.lateLook = undefined;
    });
  }

  setWaitingFor(cause: Wait | undefined): void {
    this.waitingFor = cause;
  }

  endTick(tick: Tick): void {
    this.progress = advance(this.progress, tick);
    this.phase = "waiting";
    this.isFinalRun = false;
    this.plan.schedule.onTick(tick);
    this.health.onTick(tick, this.lastTickAt);
    // An extra tick that the user asked for during this one must not wait for the back-off that has just begun.
    this.health.retryBy(this.extraTickAt);
  }

  /** Ends or pauses the loop, and returns the ending that applied. */
  finish(wanted: Ending): Ending {
    // A stop that came in while the loop was deciding to pause must not be lost.
    const ending = isPause(wanted) ? (this.abortReason ?? wanted) : wanted;
    this.ending = ending;
    this.interruption = undefined;
    if (isPause(ending)) this.phase = "paused";
    else this.end();
    this.wakeup.wake();
    return ending;
  }

  // The user's commands call the following methods.

  /**
   * Asks the loop to stop or pause. A pause lets the current run finish, as it is paid for and a command may be half
   * done.
   */
  interrupt(interruption: Ending): void {
    if (!this.isActive || this.abortReason) return;
    this.interruption = interruption;
    if (this.abortReason) this.inFlight.abort("stopped");
    this.wakeup.wake();
  }

  /** Takes back a pause that has not happened yet. */
  cancelPause(): void {
    this.interruption = undefined;
    this.wakeup.wake();
  }

  /** Adds one tick as soon as the minimum interval allows, also during a back-off. Scheduled ticks keep their times. */
  runNow(): void {
    if (!this.isActive) return;
    this.extraTickAt = Math.max(this.now, this.lastTickAt + this.minIntervalMs);
    this.health.retryBy(this.extraTickAt);
    this.wakeup.wake();
  }

  /** Replaces the plan of a paused loop, to move it to the background. */
  replan(plan: Plan): void {
    this.plan = plan;
    this.ctx = contextOf(this.starter, this.id, plan.config);
  }

  /** The minimum interval is worked out each time, because a resume may have changed the model. */
  get minIntervalMs(): number {
    const { body, config, minIntervalMs } = this.plan;
    return body.callsModel ? Math.max(minIntervalMs, minIntervalMsOf(this.ctx, config.model)) : 0;
  }

  private end(): void {
    this.phase = "ended";
    endedCount++;
    this.endRank = endedCount;
    this.interruption = undefined;
    this.lifetime.abort("stopped");
    this.closed = Promise.all([this.persistence?.close(), this.plan.observer.close()]);
    this.wakeup.wake();
  }
}
