import { done } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { usageError } from "../../system/failure.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { LoopContext } from "../base/context.js";
import { checkMinInterval } from "../core/checks.js";
import { type Loop, LoopMachine } from "../core/loop.js";
import { inBackground, type Plan } from "../core/plan.js";
import { notifies } from "../parse/spec.js";
import { announceInfo, announceLook } from "../report/announce.js";
import { announceSlowStart } from "../report/check.js";
import { whyNoExtraTick } from "../report/info.js";
import { showLateNews } from "../report/unanswered.js";
import { finish, runLoop } from "./run.js";

const MAX_BACKGROUND_LOOPS = 50;
const MAX_ENDED_KEPT = 20;

/** A loop's id, or its name. */
type LoopId = number | string;

/**
 * Holds a session's loops, for commands, tools, launchers and the library alike. A method called without an id acts on
 * every loop. The last few loops that ended are kept, so that they can still be looked up.
 */
export class Loops {
  #lastId = 0;
  readonly #loops = new Map<number, Loop>();
  readonly #savedLoopIds = new Map<string, number>();
  /** Loops that still wait for a module to load or for their lock. They count toward the cap on background loops. */
  readonly #starting = new Set<Loop>();

  /** Gives a loop its id and opens it. The caller then runs it. */
  async add(ctx: LoopContext, plan: Plan): Promise<Loop> {
    ctx.signal.throwIfAborted();
    if (plan.config.background) this.checkRoom(1);
    for (const { id } of this.ended().slice(0, -MAX_ENDED_KEPT)) this.#loops.delete(id);
    const loop = new LoopMachine(ctx, this.#nextId(), plan);
    try {
      this.#starting.add(loop);
      const hasOptionalParts = notifies(plan.config) || ctx.session.settings.stateDir;
      if (hasOptionalParts) await addOptionalParts(loop, [...this.live(), ...this.#starting]);
    } finally {
      this.#starting.delete(loop);
    }
    this.#loops.set(loop.id, loop);
    try {
      await loop.open(ctx.signal);
    } catch (error) {
      this.#loops.delete(loop.id);
      throw error;
    }
    void showLateNews(loop);
    plan.observer.onHang = () => announceLook(loop);
    plan.observer.onSlowStart = (time) => announceSlowStart(loop, time);
    return loop;
  }

  async startInBackground(ctx: LoopContext, plan: Plan): Promise<Loop> {
    const loop = await this.add(ctx, plan);
    void runLoop(loop);
    return loop;
  }

  /** Resumes paused loops. Only one loop can block the prompt, so only the latest blocking one is resumed. */
  async resume(id: LoopId | undefined, cancel: AbortSignal): Promise<Outcome> {
    const chosen = this.#select(id);
    for (const loop of chosen) cancelPause(loop);
    const paused = chosen.filter(isPaused);
    for (const loop of paused) checkResume(loop);
    const blocking = paused.findLast((loop) => !isInBackground(loop));
    // Each loop is checked again, because a listener may stop or resume one when another starts.
    for (const loop of paused) if (isPaused(loop) && isInBackground(loop)) void runLoop(loop);
    return blocking && isPaused(blocking) ? runLoop(blocking, cancel) : done();
  }

  /** Resumes loops in the background, for callers that have no prompt to block. */
  async resumeInBackground(id?: LoopId): Promise<void> {
    for (const loop of this.#select(id)) {
      cancelPause(loop);
      if (!isPaused(loop)) continue;
      checkResume(loop);
      if (!isInBackground(loop)) {
        this.checkRoom(1);
        loop.replan(inBackground(loop.plan));
      }
      void runLoop(loop);
    }
  }

  /** Throws unless `more` further loops can run in the background. */
  checkRoom(more: number): void {
    const present = [...this.live(), ...this.#starting].filter(isInBackground);
    if (present.length + more <= MAX_BACKGROUND_LOOPS) return;
    throw usageError(`there are already ${MAX_BACKGROUND_LOOPS} background loops; /loop stop ID ends one`);
  }

  /** Runs each loop again that was denied a command which is now allowed. */
  async runAllowed(): Promise<void> {
    for (const loop of this.live()) {
      if (!(await loop.denials.checkIfNowAllowed(loop.ctx.session.approvals))) continue;
      if (loop.ending?.kind === "failing" && isInBackground(loop)) await this.resumeInBackground(loop.id);
      else loop.runNow();
    }
  }

  runNow(id?: LoopId): void {
    for (const loop of this.#select(id)) if (!whyNoExtraTick(loop)) loop.runNow();
  }

  async pause(id?: LoopId): Promise<void> {
    await Promise.all(this.#select(id).map(pause));
  }

  async stop(id?: LoopId): Promise<void> {
    await Promise.all(this.#select(id).map((loop) => stop(loop)));
  }

  /** Resolves when every loop has ended or paused. */
  async idle(): Promise<void> {
    do {
      for (const loop of this.#select()) await untilInactive(loop);
      // This pause lets a listener start or resume a loop in response to one that has ended.
      await new Promise((resolve) => setImmediate(resolve));
    } while (this.active().length > 0);
  }

  live(): Loop[] {
    return this.#select().filter(({ state }) => state !== "ended");
  }

  active(): Loop[] {
    return this.#select().filter(({ isActive }) => isActive);
  }

  /** Returns the ended loops, in the order in which they ended. */
  ended(): Loop[] {
    const ended = this.#select().filter(({ state }) => state === "ended");
    return ended.sort((a, b) => a.endRank - b.endRank);
  }

  /** Returns an id for a loop that exists only in the --state folder. No other loop gets the same id. */
  idOfSavedLoop(key: string): number {
    const id = this.#savedLoopIds.get(key) ?? this.#nextId();
    this.#savedLoopIds.set(key, id);
    return id;
  }

  /** Finds a loop by its id, or else by its name. It throws a usage error if there is none, or several are live. */
  find(id: LoopId): Loop {
    const digits = /^#?(\d+)$/.exec(`${id}`)?.[1];
    const named = this.named(`${id}`);
    const loop = this.#loops.get(Number(digits));
    if (loop) return loop;
    if (named.length > 1) throw usageError(`several loops are named "${id}"; give an id: ${idsOf(named)}`);
    if (named[0]) return named[0];
    const live = this.live();
    throw usageError(`no loop "${id}". ${live.length > 0 ? `Loops: ${idsOf(live)}` : "There are no loops."}`);
  }

  /** Returns the live loops that have a name, or else the last that has ended. */
  named(name: string): Loop[] {
    const hasName = (loop: Loop) => nameOf(loop) === name;
    const live = this.live().filter(hasName);
    return live.length > 0 ? live : this.ended().filter(hasName).slice(-1);
  }

  #nextId(): number {
    this.#lastId++;
    return this.#lastId;
  }

  #select(id?: LoopId): Loop[] {
    return id === undefined ? [...this.#loops.values()] : [this.find(id)];
  }
}

/** Loads and attaches the parts that --notify and --state need. */
async function addOptionalParts(loop: LoopMachine, others: Loop[]): Promise<void> {
  const { plan, ctx } = loop;
  const { stateDir } = ctx.session.settings;
  if (notifies(plan.config)) {
    const { LoopNotifier } = await import("../notify/loop-notifier.js");
    loop.notifier = new LoopNotifier(loop, others);
  }
  const { Outbox } = await import("../notify/outbox.js");
  const outbox = new Outbox(loop);
  if (stateDir && plan.schedule.pace.kind !== "launcher") {
    const { openPersistence } = await import("../state/state-writer.js");
    const onLost = (error: string) => void stop(loop, { kind: "broken", error });
    loop.persistence = await openPersistence(loop, outbox, stateDir, onLost);
  }
  outbox.open();
}

export const isInBackground = ({ plan }: Loop): boolean => plan.config.background;
/** A loop with no --name answers to the name that its notifications have. */
const nameOf = ({ plan, notifier }: Loop): string | undefined => plan.config.name ?? notifier?.name;
const idsOf = (loops: Loop[]) => loops.map(({ id }) => id).join(", ");
const isPaused = ({ state }: Loop) => state === "paused";
const nextChange = ({ changed }: Loop) => sleepInterruptible(Infinity, changed);

async function untilInactive(loop: Loop): Promise<void> {
  while (loop.isActive) await nextChange(loop);
  await loop.closed;
}

/** Pauses a loop. It resolves at once if a run is in progress, and otherwise when the loop has paused. */
async function pause(loop: Loop): Promise<void> {
  loop.interrupt({ kind: "paused" });
  while (loop.interruption && loop.state !== "running") await nextChange(loop);
  if (loop.isPausing) announceInfo(loop);
}

function cancelPause(loop: Loop): void {
  if (!loop.isPausing) return;
  loop.cancelPause();
  if (loop.state === "running") announceInfo(loop);
}

async function stop(loop: Loop, ending: Ending = { kind: "stopped" }): Promise<void> {
  // A paused loop has no `runLoop` that would notice an interruption, so it is finished here.
  if (isPaused(loop)) void finish(loop, ending);
  else loop.interrupt(ending);
  while (loop.state !== "ended") await nextChange(loop);
  await loop.closed;
}

function checkResume({ ctx, plan }: Loop): void {
  if (plan.body.callsModel) checkMinInterval(ctx, plan.config, plan.schedule);
}
