import { done } from "../chat/context.js";
import type { Outcome } from "../events/events.js";
import { usageError } from "../system/failure.js";
import { Loop } from "./loop.js";
import type { LoopContext, Plan } from "./parts.js";
import { checkFloor, inBackground } from "./plan.js";
import { runLoop } from "./run.js";

const MOST_IN_BACKGROUND = 50;
const REMEMBERED_ENDED = 20;

/** A loop, as far as it can be read from outside. */
export type LoopView = Pick<Loop, "id" | "state" | "isActive" | "interruption" | "plan" | "history" | "info">;

/**
 * A session's loops. Commands, tools, launchers and the library all go through here. Without an id, a call acts on
 * every loop. The last few that ended stay, so that they can still be looked up.
 */
export class Loops {
  #lastId = 0;
  readonly #loops = new Map<number, Loop>();
  readonly #runs = new Set<Promise<unknown>>();

  get lastId(): number {
    return this.#lastId;
  }

  /** Resolves when a blocking loop ends or pauses, and as soon as a background loop has started. */
  async start(ctx: LoopContext, plan: Plan): Promise<{ loop: LoopView; outcome: Outcome }> {
    ctx.signal.throwIfAborted();
    if (plan.terms.background) this.checkRoom(1);
    for (const { id } of this.ended().slice(0, -REMEMBERED_ENDED)) this.#loops.delete(id);
    const loop = new Loop(ctx, ++this.#lastId, plan);
    this.#loops.set(loop.id, loop);
    const outcome = loop.open(ctx.signal).then(
      () => this.#run(loop, ctx.signal),
      (error) => {
        this.#loops.delete(loop.id);
        throw error;
      },
    );
    return { loop, outcome: await this.#track(outcome) };
  }

  /** Only one loop can hold the prompt, so of the blocking ones the latest goes on. */
  async resume(id: number | undefined, cancel: AbortSignal): Promise<Outcome> {
    const loops = this.#select(id).filter((loop) => !loop.withdrawPause());
    for (const loop of loops) checkResume(loop);
    const blocking = loops.findLast(({ plan, state }) => state === "paused" && !plan.terms.background);
    for (const loop of loops) if (loop.state === "paused" && loop.plan.terms.background) void this.#run(loop, cancel);
    return blocking?.state === "paused" ? this.#run(blocking, cancel) : done();
  }

  /** For callers with no prompt to hold. */
  async resumeInBackground(id?: number): Promise<void> {
    for (const loop of this.#select(id)) {
      if (loop.withdrawPause() || loop.state !== "paused") continue;
      checkResume(loop);
      if (!loop.plan.terms.background) {
        this.checkRoom(1);
        loop.replan(inBackground(loop.plan));
      }
      void this.#track(runLoop(loop));
    }
  }

  /** Throws unless that many more can run in the background. */
  checkRoom(more: number): void {
    if (this.live().filter(({ plan }) => plan.terms.background).length + more <= MOST_IN_BACKGROUND) return;
    throw usageError(`there are already ${MOST_IN_BACKGROUND} background loops; /loop stop ID ends one`);
  }

  runNow(id?: number): void {
    for (const loop of this.#select(id)) loop.runNow();
  }

  async pause(id?: number): Promise<void> {
    await Promise.all(this.#select(id).map((loop) => loop.pause()));
  }

  async stop(id?: number): Promise<void> {
    await Promise.all(this.#select(id).map((loop) => loop.stop()));
  }

  /** Resolves when every loop has ended or paused. */
  async idle(): Promise<void> {
    while (this.#runs.size > 0) await Promise.allSettled(this.#runs);
  }

  live(): LoopView[] {
    return this.#select().filter(({ state }) => state !== "ended");
  }

  active(): LoopView[] {
    return this.#select().filter(({ isActive }) => isActive);
  }

  ended(): LoopView[] {
    return this.#select().filter(({ state }) => state === "ended");
  }

  /** Throws a usage error for an unknown id. */
  find(id: string | number): LoopView {
    return this.#find(id);
  }

  #find(id: string | number): Loop {
    const loop = /^#?\d+$/.test(`${id}`) && this.#loops.get(Number(`${id}`.replace("#", "")));
    if (loop) return loop;
    const ids = this.live().map((live) => live.id);
    throw usageError(`no loop "${id}". ${ids.length ? `Loops: ${ids.join(", ")}` : "There are no loops."}`);
  }

  #select(id?: number): Loop[] {
    return id === undefined ? [...this.#loops.values()] : [this.#find(id)];
  }

  #run(loop: Loop, cancel: AbortSignal): Outcome | Promise<Outcome> {
    if (!loop.plan.terms.background) return this.#track(runLoop(loop, cancel));
    void this.#track(runLoop(loop));
    return done();
  }

  #track<T>(run: Promise<T>): Promise<T> {
    this.#runs.add(run);
    return run.finally(() => this.#runs.delete(run));
  }
}

function checkResume({ state, ctx, plan }: Loop): void {
  if (state === "paused" && plan.body.callsModel) checkFloor(ctx, plan.terms, plan.schedule);
}
