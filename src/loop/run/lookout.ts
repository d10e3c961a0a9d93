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
  private hasRunCommand = false;

  constructor(private readonly loop: Loop) {}

  start(tick: TickInProgress): void {
    const { body, plan } = this.loop;
    if (body.callsModel && plan.observer.journal) this.looking = this.keepLooking(tick);
  }

  /** Runs the body, with no look during any of its commands. */
  during<T>(ctx: LoopContext, run: (ctx: LoopContext) => Promise<T>): Promise<T> {
    if (!this.looking) return run(ctx);
    const scope = new Scope(ctx.signal);
    if (!this.loop.plan.observer.condition) void this.giveUpOnCondition(scope);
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
      const dueAt = schedule.dueAt() < deadlineOf(loop) ? schedule.dueAt() : Infinity;
      const isDue = await sleepInterruptible(dueAt - loop.now, signal, schedule.moved.signal);
      while (this.command) await this.command;
      if (!isDue || signal.aborted) continue;
      tick.takeSlotsForLook();
      this.lookScope = new Scope(loop.ended);
      loop.setLateLook(this.lookScope.run((own) => this.look({ ...loop.ctx, signal: own })));
      await loop.lateLook;
    }
  }

  private async look(ctx: LoopContext): Promise<void> {
    const { loop } = this;
    const { observer, config } = loop.plan;
    // Between two of its commands the model's work may be half done, so only a look after the run can end the loop.
    const ignoresConditions = this.hasRunCommand;
    try {
      loop.health.onLook(await withTimeout(ctx, config, (timed) => observer.look(timed, { ignoresConditions })));
    } catch (error) {
      const outcome = outcomeOfError({ ...ctx, emit() {} }, error);
      if (outcome.status !== "failed") return;
      loop.health.onFailure("looks", { outcome, error });
      const condition = error instanceof FailedCommand ? error.condition : undefined;
      if (condition && !ignoresConditions) observer.journal?.meet(condition);
    }
    announceLook(loop);
    if (observer.condition) loop.runNow();
  }

  /** Holds the looks while `command` runs, or the loop would take its own work for news. */
  private async hold<T>(command: () => Promise<T>): Promise<T> {
    const running = waitAtMost(MAX_WAIT_FOR_LOOK_MS, this.loop.lateLook).then(() => {
      this.lookScope?.abort("held");
      return command();
    });
    this.hasRunCommand = true;
    this.command = Promise.allSettled([running]);
    try {
      return await running;
    } finally {
      this.command = undefined;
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
