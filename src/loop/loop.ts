import type { ModelChoice } from "../chat/endpoint/endpoint.js";
import type { LoopInfo, Outcome } from "../events/events.js";
import type { Ending, Interruption } from "../events/facts.js";
import { describeHeader, describePace, describePlan, describeQuiet, describeWhy } from "../messages/loop.js";
import { Bell } from "../system/time/bell.js";
import { sleepInterruptible } from "../system/time/sleep.js";
import { Meter } from "./budget.js";
import { contextOf, passOn } from "./context.js";
import { deadlineOf, haltedByUser, isUnmet, MEANINGS, outOfTime, reasonToStop, type Standing } from "./endings.js";
import type { LoopContext, Plan, Tick } from "./parts.js";
import { advance, isQuiet, NO_PROGRESS, type Progress } from "./progress.js";
import { announceEnding, announceTick } from "./report/announce.js";
import { History } from "./report/history.js";
import { tellingLine } from "./report/telling-line.js";

/**
 *   opening → waiting ⇄ running ⇄ queued (for the model)
 *                ↑↓
 *              paused          and from any of them, ended
 */
type Phase = "opening" | "waiting" | "running" | "queued" | "paused" | "ended";

/** One loop's state machine. Nothing else writes its state, and each transition is an event. */
export class Loop implements Standing {
  readonly meter: Meter;
  readonly history = new History();
  #phase: Phase = "opening";
  #progress = NO_PROGRESS;
  #interruption?: Interruption;
  #plan: Plan;
  #ctx: LoopContext;
  model!: ModelChoice;
  #ending?: Ending;
  /** On the schedule's clock: when the last tick began, and when the user wants an extra one. */
  #lastTickAt = -Infinity;
  #wantedAt = Infinity;
  #isShown = false;
  #closing?: Promise<void> | void;
  readonly #life = new AbortController();
  readonly #changed = new Bell();
  #abortWork = () => this.#life.abort("stopped");

  constructor(
    private readonly starter: LoopContext,
    readonly id: number,
    plan: Plan,
  ) {
    this.#plan = plan;
    this.meter = new Meter(plan.terms.budget);
    this.#ctx = contextOf(starter, id, plan.terms);
  }

  get plan(): Plan {
    return this.#plan;
  }

  get ctx(): LoopContext {
    return this.#ctx;
  }

  get progress(): Progress {
    return this.#progress;
  }

  /** What the user has asked for, until the orchestrator has acted on it. */
  get interruption(): Interruption | undefined {
    return this.#interruption;
  }

  get state(): LoopInfo["state"] {
    return this.#phase === "opening" || this.#phase === "queued" ? "waiting" : this.#phase;
  }

  get isActive(): boolean {
    return this.state === "waiting" || this.state === "running";
  }

  /** They abort when a sleeper should think again. */
  get wakers(): [AbortSignal, AbortSignal | undefined] {
    return [this.#changed.signal, this.plan.schedule.moved?.signal];
  }

  /** What is left of a Retry-After. It holds requests, never the looking. */
  holdMs(): number {
    return this.plan.body.callsModel ? this.#ctx.session.endpoint.holdLeftMs() : 0;
  }

  msToSleep(): number {
    const { schedule } = this.plan;
    return outOfTime(this) ? 0 : Math.min(this.#dueAt, deadlineOf(this)) - schedule.clock.elapsed();
  }

  info(): LoopInfo {
    const { terms, schedule, observer } = this.plan;
    const last = this.history.rows.findLast(({ quiet }) => !quiet);
    const ending = this.#ending ?? null;
    const observed = terms.follow && terms.body ? [terms.follow] : terms.watch;
    const facts = { pace: schedule.pace, observed, ending, isUnmet: ending !== null && isUnmet(this, ending) };
    const isQueued = this.#phase === "queued";
    const untilSlot = isQueued ? 0 : this.#dueAt - schedule.clock.elapsed();
    const wait = this.isActive ? Math.max(untilSlot, observer.looks && !isQueued ? 0 : this.holdMs()) : Infinity;
    return {
      id: this.id,
      state: this.state,
      background: terms.background,
      schedule: describePace(this.#wording, facts.pace),
      prompt: terms.body || (terms.follow ?? ""),
      count: terms.count ?? null,
      ...this.#progress.tally,
      // The two clocks are read a moment apart, which would show a 09:00:00 slot as 08:59:59.
      nextAt: wait < Infinity ? new Date(Math.round((Date.now() + wait) / 10) * 10).toISOString() : null,
      usage: { ...this.meter.usage },
      line: terms.line ?? "",
      why: describeWhy(this.#wording, facts),
      facts,
      last: last ? { at: last.at, result: last.result, text: last.text } : null,
    };
  }

  // What the orchestrator reports, in the order in which it happens.

  async open(cancel: AbortSignal): Promise<void> {
    try {
      await this.plan.observer.open?.({ ...this.#ctx, signal: this.#life.signal }, this.id, cancel);
    } catch (error) {
      this.#end();
      throw error;
    }
  }

  begin(abortWork: () => void): void {
    if (this.#phase === "paused") {
      this.#progress = { ...this.#progress, streak: NO_PROGRESS.streak };
      this.#ctx = contextOf(this.starter, this.id, this.plan.terms);
      this.plan.schedule.restart();
    }
    const name = this.plan.terms.model;
    this.model = name ? { name } : this.#ctx.session.endpoint.choice;
    this.#abortWork = abortWork;
    [this.#phase, this.#ending] = ["waiting", undefined];
    const info = this.info();
    this.#ctx.emit({ type: "loop_start", info, text: describePlan(this.#wording, info, this.plan.terms) });
  }

  /** Returns how long to sleep. */
  rest(): number {
    const ms = this.msToSleep();
    if (ms > 0) this.#tellWait();
    return ms;
  }

  takeDueTicks(): number {
    const { schedule } = this.plan;
    const count = schedule.take();
    [this.#phase, this.#lastTickAt, this.#wantedAt] = ["running", schedule.clock.elapsed(), Infinity];
    this.#tellState();
    return count;
  }

  queue(): void {
    this.#phase = "queued";
    this.#tellState();
    if (this.holdMs() > 0) this.#tellWait();
  }

  /** The tick has something to show. */
  showTick(merged: number): void {
    if (this.#isShown) return;
    this.#isShown = true;
    const iteration = this.#progress.completed + 1;
    const text = describeHeader(this.#wording, this.info(), iteration, merged);
    this.#ctx.emit({ type: "iteration_start", iteration, text });
  }

  /** Returns the reason to stop, if there is one. */
  endTick(tick: Tick): Ending | undefined {
    const before = this.#progress;
    [this.#phase, this.#isShown, this.#progress] = ["waiting", false, advance(before, tick)];
    const wasQuiet = isQuiet(before, tick);
    this.plan.schedule.hear?.(tick, tick.result === "ran" && !wasQuiet);
    this.history.add(
      before.completed + 1,
      tick,
      wasQuiet,
      wasQuiet ? describeQuiet(this.#wording, tick.result) : tellingLine(this.#wording, tick, before.lastAnswer),
    );
    if (!wasQuiet) passOn(this.#ctx, this.id, this.plan, tick);
    const ending = reasonToStop(this, tick);
    announceTick(this, before, tick, ending);
    return ending;
  }

  /** Ends or pauses. */
  async finish(wanted: Ending): Promise<Outcome> {
    // A stop that came in while the loop was deciding to pause must not be lost.
    const ending = (MEANINGS[wanted.kind].reason === "paused" && haltedByUser(this)) || wanted;
    [this.#interruption, this.#ending] = [undefined, ending];
    if (MEANINGS[ending.kind].reason === "paused") this.#phase = "paused";
    else this.#end();
    this.#changed.ring();
    const outcome = announceEnding(this, ending);
    await this.#closing;
    return outcome;
  }

  // What the user asks for.

  /** A pause lets the run in flight finish: it is paid for, and a command may be half done. */
  interrupt(interruption: Interruption): void {
    if (!this.isActive || haltedByUser(this)) return;
    this.#interruption = interruption;
    if (interruption.kind !== "paused") this.#abortWork();
    this.#changed.ring();
  }

  /** Resolves at once if a run is in flight, and otherwise when the loop has paused. */
  async pause(): Promise<void> {
    this.interrupt({ kind: "paused" });
    while (this.#interruption && this.#phase !== "running") await this.#nextChange();
  }

  /** True if a pause was about to happen, and now will not. */
  withdrawPause(): boolean {
    if (this.#interruption?.kind !== "paused") return false;
    this.#interruption = undefined;
    this.#changed.ring();
    return true;
  }

  /** One extra tick, as soon as the floor allows. The schedule's own stay where they are. */
  runNow(): void {
    if (!this.isActive) return;
    const { schedule, floorMs } = this.plan;
    this.#wantedAt = Math.max(schedule.clock.elapsed(), this.#lastTickAt + floorMs);
    this.#changed.ring();
  }

  /** For a paused loop. */
  replan(plan: Plan): void {
    this.#plan = plan;
  }

  async stop(): Promise<void> {
    if (this.#phase === "paused") void this.finish({ kind: "stopped" });
    this.interrupt({ kind: "stopped" });
    while (this.#phase !== "ended") await this.#nextChange();
    await this.#closing;
  }

  #end(): void {
    [this.#phase, this.#interruption] = ["ended", undefined];
    this.#life.abort("stopped");
    this.#closing = this.plan.observer.close?.();
    this.#changed.ring();
  }

  get #dueAt(): number {
    return Math.min(this.plan.schedule.dueAt(), this.#wantedAt);
  }

  get #wording() {
    return this.#ctx.session.wording;
  }

  #nextChange(): Promise<unknown> {
    return sleepInterruptible(Infinity, this.#changed.signal);
  }

  #tellState(): void {
    this.#ctx.emit({ type: "loop_state", info: this.info() });
  }

  #tellWait(): void {
    const { nextAt } = this.info();
    if (nextAt) this.#ctx.emit({ type: "loop_wait", nextAt });
  }
}
