import { notify } from "../../chat/context.js";
import { addUsage, NO_USAGE } from "../../chat/usage.js";
import type { LoopRun, SessionEvent, Usage } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { SECOND } from "../../system/time/duration.js";
import { onAbort } from "../../system/time/scope.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { isByUser } from "../endings/meanings.js";
import type { Loop } from "../loop.js";
import { commandsOf } from "../parse/spec.js";
import { NO_PROGRESS } from "../progress.js";
import { shortened } from "../report/history.js";
import { infoOf } from "../report/info.js";
import { keyOf, pathOf } from "./files.js";
import { type Run, type Saved, VERSION } from "./format.js";
import { conditionsOf, conditionToResume, runToResume, ticksOf } from "./limits.js";
import { HEARTBEAT_MS } from "./lock.js";
import type { Memory } from "./memory.js";
import { Outbox } from "./outbox.js";
import { Store } from "./store.js";

const KEPT_OF_A_TEXT = 4096;
/** How long a new start of a loop waits for the last notifications of its previous one. */
const LAST_DELIVERY_MS = 5 * SECOND;
/** What can wait is saved so seldom that saving takes at most a twentieth of the time. */
const IDLE_PER_SAVE = 20;

type Seen = Pick<Saved, "observed" | "journal">;

/** By the path of their file: loops that have ended, and keep their lock while notifications are still on their way. */
const stillDelivering = new Map<string, Remembering>();

export const isOnlyDelivering = (dir: string, key: string): boolean => stillDelivering.has(pathOf(dir, key));

/** Takes the lock and reads the file. Throws if the loop runs elsewhere. */
export async function openMemory(loop: Loop, dir: string): Promise<Memory> {
  const key = keyOf(loop.ctx.session.settings.cwd, loop.plan.terms);
  const store = new Store(dir, key, (text) => notify(loop.ctx, "warning", text));
  await stillDelivering.get(store.path)?.makeWay();
  return new Remembering(loop, key, store, await store.open(loop.ctx.signal));
}

/** Saves a loop before each request and after each tick, its news together with the notifications that tell of it. */
class Remembering implements Memory {
  private readonly createdAt: string;
  /** By earlier runs. */
  private spentBefore = NO_USAGE;
  private endedBefore?: string;
  private latestBefore?: LoopRun;
  private inFlight?: Usage;
  private readonly outbox: Outbox;
  /** Once the observer has closed. */
  private lastSeen?: Seen;
  private timer?: NodeJS.Timeout;
  private timerDueAt = Infinity;
  private restsUntil = 0;
  private savedUndelivered = "";
  private stopListening?: () => void;
  private readonly released = new AbortController();

  constructor(
    private readonly loop: Loop,
    readonly key: string,
    private readonly store: Store,
    private saved: Saved | undefined,
  ) {
    this.createdAt = saved?.createdAt ?? new Date().toISOString();
    this.outbox = new Outbox(loop, () => queueMicrotask(() => this.onDelivery()));
  }

  recall(): void {
    const { loop, saved } = this;
    if (saved) this.restore(saved);
    this.outbox.open(saved?.undelivered ?? []);
    this.saved = undefined;
    this.latestBefore = loop.history.latest;
    const { observer } = loop.plan;
    observer.onUnsaved = () => this.saveSoon();
    if (observer.journal) observer.journal.onUnsaved = () => this.save();
    loop.meter.onRequest = (expected) => {
      this.inFlight = expected;
      this.save();
    };
    this.stopListening = loop.ctx.session.host.events.subscribe((event) => {
      if (event.loop === loop.id) this.hear(event);
    });
  }

  endsQuietly(ending: Ending): boolean {
    const { plan, progress, history, keeper } = this.loop;
    const wasQuiet = history.latest === this.latestBefore;
    const hasHeldBefore = "line" in ending || ending.kind === "exited_ok";
    if (hasHeldBefore) return wasQuiet && ending.kind === this.endedBefore;

    const isAsAsked = ending.kind === "count" || (ending.kind === "time" && plan.spec.forMs !== undefined);
    // A stream that was meant to last must not end in silence.
    const isRoutine = isAsAsked || (ending.kind === "exited" && ending.exitCode === 0 && plan.terms.count === 1);
    const hasUntoldFailure = progress.lastOutcome.status === "failed" && !keeper;
    return isRoutine && !hasUntoldFailure && (wasQuiet || plan.terms.count === 1);
  }

  async close(): Promise<void> {
    if (!this.stopListening) return this.release();
    this.lastSeen = this.seen();
    // The end has yet to be announced.
    await Promise.resolve();
    this.save();
    stillDelivering.set(this.store.path, this);
    const stopWaiting = onAbort(this.loop.ctx.session.host.finished, () => this.release());
    onAbort(this.released.signal, stopWaiting);
    this.releaseIfDelivered();
  }

  /** For a new start of the same loop, which takes over whatever is still undelivered. */
  async makeWay(): Promise<void> {
    if (this.outbox.isSending) await sleepInterruptible(LAST_DELIVERY_MS, this.released.signal);
    this.release();
  }

  private onDelivery(): void {
    const { undelivered } = this.outbox;
    if (this.released.signal.aborted) return;
    if (undelivered.join("\n") !== this.savedUndelivered) this.save();
    if (stillDelivering.get(this.store.path) === this) this.releaseIfDelivered();
  }

  /** A loop that ended by itself goes on trying, as its last notification may be the one that matters most. */
  private releaseIfDelivered(): void {
    const { outbox, loop } = this;
    const triesAgain = outbox.undelivered.length > 0 && loop.ending !== undefined && !isByUser(loop.ending);
    if (!outbox.isSending && !triesAgain) this.release();
  }

  private release(): void {
    if (this.released.signal.aborted) return;
    this.released.abort("released");
    if (stillDelivering.get(this.store.path) === this) stillDelivering.delete(this.store.path);
    this.stopListening?.();
    this.stopListening = undefined;
    clearTimeout(this.timer);
    this.outbox.close();
    this.store.close();
    this.lastSeen = undefined;
  }

  private restore(saved: Saved): void {
    const { loop } = this;
    const { terms, schedule, observer } = loop.plan;
    const run = runToResume(saved.run, terms);
    const lastAnswer = saved.lastAnswer && { ...saved.lastAnswer, at: new Date(saved.lastAnswer.at) };
    loop.recall({
      ...NO_PROGRESS,
      ...(run && { tally: run.tally, completed: ticksOf(run), modelRuns: run.modelRuns }),
      lastAnswer,
      lastOutcome: { status: "done", text: lastAnswer?.text ?? "", exitCode: lastAnswer?.exitCode },
    });
    if (run && !terms.at) schedule.clock.skip(run.elapsedMs);
    loop.meter.recall(run?.usage ?? NO_USAGE);
    loop.history.recall(saved.history, loop.progress.completed);
    if (loop.keeper && saved.trouble) loop.keeper.trouble = saved.trouble;
    if (saved.journal) observer.journal?.restore({ ...saved.journal, condition: conditionToResume(saved, terms) });
    observer.recall(loop.ctx, saved.observed);

    const cutOffRun = addUsage(saved.run.usage, saved.run.inFlight ?? NO_USAGE);
    this.spentBefore = run ? saved.spent : addUsage(saved.spent, cutOffRun);
    this.endedBefore = saved.run.ending?.kind;
    if (run) notify(loop.ctx, "info", loop.ctx.session.wording.goesOnFrom(ticksOf(run)));
  }

  private hear(event: SessionEvent): void {
    if (event.type === "loop_start") this.outbox.sendRestored();
    if (event.type === "iteration_end") this.inFlight = undefined;
    const canWait = event.type === "iteration_end" && event.result === "skipped";
    const isMilestone = ["loop_start", "iteration_end", "loop_pause"].includes(event.type);
    if (canWait) this.saveSoon();
    // After the notification that may follow it.
    else if (isMilestone) queueMicrotask(() => this.saveUnlessEnded());
  }

  /** `close` saves one that has. */
  private saveUnlessEnded(): void {
    if (this.loop.state !== "ended") this.save();
  }

  private saveSoon(): void {
    this.saveAt(this.restsUntil);
  }

  private saveAt(time: number): void {
    if (time >= this.timerDueAt || !this.stopListening) return;
    clearTimeout(this.timer);
    this.timerDueAt = time;
    this.timer = setTimeout(() => this.save(), Math.max(0, time - performance.now())).unref();
  }

  private save(): void {
    const started = performance.now();
    this.savedUndelivered = this.outbox.undelivered.join("\n");
    this.store.write(this.loop.ctx.session.redact(JSON.stringify(this.snapshot())));
    const now = performance.now();
    this.restsUntil = now + IDLE_PER_SAVE * (now - started);
    this.timerDueAt = Infinity;
    this.saveAt(now + HEARTBEAT_MS);
  }

  private snapshot(): Saved {
    const { ctx, plan, progress, history, keeper } = this.loop;
    const { terms } = plan;
    const { lastAnswer } = progress;
    return {
      v: VERSION,
      folder: ctx.session.settings.cwd,
      commands: commandsOf(terms),
      prompt: terms.body,
      line: terms.line ?? "",
      callsModel: plan.body.callsModel,
      isPrivate: terms.context === "fresh",
      createdAt: this.createdAt,
      savedAt: new Date().toISOString(),
      run: this.run(),
      spent: this.spentBefore,
      lastAnswer: lastAnswer && { ...lastAnswer, at: lastAnswer.at.toISOString() },
      history: history.rows.map((row) => shortened(row, KEPT_OF_A_TEXT)),
      undelivered: this.outbox.undelivered,
      trouble: keeper?.trouble,
      conditions: conditionsOf(terms),
      ...(this.lastSeen ?? this.seen()),
    };
  }

  private seen(): Seen {
    const { observer } = this.loop.plan;
    return { observed: observer.remember(), journal: observer.journal?.save() };
  }

  private run(): Run {
    const { loop } = this;
    const { progress, ending } = loop;
    // Leaving, or a signal, stops every loop, but nobody has said that this one is done.
    const isCutOff = ending !== undefined && isByUser(ending) && loop.ctx.session.host.closed.aborted;
    const hasEnded = ending !== undefined && loop.state === "ended" && !isCutOff;
    return {
      tally: progress.tally,
      modelRuns: progress.modelRuns,
      usage: loop.meter.usage,
      elapsedMs: Math.max(0, Math.round(loop.plan.schedule.clock.elapsed())),
      inFlight: this.inFlight,
      ending: hasEnded ? { kind: ending.kind, why: infoOf(loop).why } : undefined,
    };
  }
}
