import { outcomeOfError } from "../../chat/context.js";
import { Failure } from "../../system/failure.js";
import { SECOND } from "../../system/time/duration.js";
import { Scope, waitAtMost } from "../../system/time/scope.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { type LoopContext, withTimeout } from "../base/context.js";
import { deadlineOf } from "../core/endings/deadline.js";
import type { Loop } from "../core/loop.js";
import { MAX_NEWS_WAIT_MS } from "../journal/journal.js";
import { FailedCommand } from "../output/command.js";
import { announceLook } from "../report/announce.js";
import type { TickInProgress } from "./tick-in-progress.js";

/** A command of the model waits this long for a look that is under way, which is then given up. */
const MAX_WAIT_FOR_LOOK_MS = 5 * SECOND;

/**
 * Keeps a watch or a follow looking on its schedule while one tick waits for the model, or for its answer. What it sees
 * waits in the journal. It does nothing in a plain loop, or while a looped command runs.
 */
export class Lookout {
  private readonly stopper = new AbortController();
  /** Resolves when the tick ends, or a condition is met. */
  private looking?: Promise<void>;
  private lookScope?: Scope;
  /** Resolves when the model's command has finished. */
  private command?: Promise<unknown>;
  /** The model has run a command, and no look has shown since that the output is as before. */
  private mayBeOwnWork = false;

  constructor(private readonly loop: Loop) {}

  start(tick: TickInProgress): void {
    const { body, plan } = this.loop;
    const hasMoreLooks = plan.observer.journal !== undefined && plan.schedule.pace.kind !== "once";
    if (body.callsModel && hasMoreLooks) this.looking = this.keepLooking(tick);
  }

  /** Runs the body, with no look during any of its commands. */
  during<T>(ctx: LoopContext, run: (ctx: LoopContext) => Promise<T>): Promise<T> {
    if (!this.looking) return run(ctx);
    const scope = new Scope(ctx.signal);
    if (!this.loop.isFinalRun) void this.giveUpOnCondition(scope);
    return scope.run((signal) => run({ ...ctx, signal, aroundCommand: (command) => this.hold(command) }));
  }

  /** A look that is under way goes on, so that a check that hangs does not hold up the answer. */
  stop(): void {
    this.stopper.abort("stopped");
  }

  private async keepLooking(tick: TickInProgress): Promise<void> {
    const { loop } = this;
    const { schedule, observer } = loop.plan;
    const { signal } = this.stopper;
    schedule.onNews();
    while (!signal.aborted && !observer.condition) {
      const isDue = await sleepInterruptible(this.dueAt - loop.now, signal, ...loop.wakeSignals);
      while (this.command) await this.command;
      if (!isDue || signal.aborted) continue;
      tick.takeSlotsForLook();
      if (loop.phase === "queued") loop.dropExtraTick();
      this.lookScope = new Scope(loop.ended);
      loop.setLateLook(this.lookScope.run((own) => this.look({ ...loop.ctx, signal: own })));
      await loop.lateLook;
    }
  }

  /** An extra tick that is asked for before the request has gone out is served by a look. */
  private get dueAt(): number {
    const { loop } = this;
    const dueAt = loop.phase === "queued" ? loop.dueAt : loop.plan.schedule.dueAt();
    return dueAt < deadlineOf(loop) ? dueAt : Infinity;
  }

  private async look(ctx: LoopContext): Promise<void> {
    const { loop } = this;
    const { observer, config } = loop.plan;
    if (this.mayBeOwnWork) {
      // A difference may be work that is half done, so it is left to the first look after the run.
      this.mayBeOwnWork = await withTimeout(ctx, config, (timed) => observer.differs(timed)).catch(() => true);
      return;
    }
    try {
      loop.health.onLook(await withTimeout(ctx, config, (timed) => observer.look(timed)));
    } catch (error) {
      const outcome = outcomeOfError({ ...ctx, emit() {} }, error);
      if (outcome.status !== "failed") return;
      loop.health.onFailure("looks", { outcome, error });
      const condition = error instanceof FailedCommand ? error.condition : undefined;
      if (condition) observer.journal?.meet(condition);
    }
    announceLook(loop);
    if (observer.condition) loop.runNow();
  }

  /** Holds the looks while `command` runs, or the loop would take its own work for news. */
  private async hold<T>(command: () => Promise<T>): Promise<T> {
    const running = this.runAfterLook(command);
    this.command = Promise.allSettled([running]);
    try {
      return await running;
    } finally {
      this.command = undefined;
    }
  }

  private async runAfterLook<T>(command: () => Promise<T>): Promise<T> {
    const { lateLook, plan, isFinalRun } = this.loop;
    if (lateLook) await waitAtMost(MAX_WAIT_FOR_LOOK_MS, lateLook);
    this.lookScope?.abort("held");
    // The model acts on older news, and could undo the success that the loop is about to report.
    const { condition } = plan.observer;
    if (condition && condition.kind !== "fail_on" && !isFinalRun) throw new Error("not run: the loop's job is done");
    try {
      return await command();
    } finally {
      this.mayBeOwnWork = true;
    }
  }

  /** Once a condition is met, a slow answer to older news must not keep the loop from ending. */
  private async giveUpOnCondition(run: Scope): Promise<void> {
    await sleepInterruptible(MAX_NEWS_WAIT_MS, run.signal);
    await this.looking;
    while (this.command) await this.command;
    run.abort(new Failure("endpoint", "no last answer: the model has taken over a minute"));
  }
}
