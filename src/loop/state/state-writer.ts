import { showNotice } from "../../chat/context.js";
import type { LoopRun, SessionEvent, Step } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { DAY, MINUTE, SECOND } from "../../system/time/duration.js";
import { onAbort } from "../../system/time/scope.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import type { Persistence } from "../base/persistence.js";
import type { Loop } from "../core/loop.js";
import { stepOfCall } from "../history/step-recorder.js";
import type { Outbox } from "../notify/outbox.js";
import { conditionsOf, observes } from "../parse/spec.js";
import { findKey } from "./find-key.js";
import { pathOf } from "./folder.js";
import type { SavedState } from "./format.js";
import { describeMissed } from "./resume.js";
import { Saver } from "./saver.js";
import { StateFiles } from "./state-files.js";
import { StateMapper } from "./state-mapper.js";

/** How long a new start of a loop waits for the last notifications of its previous one. */
const LAST_DELIVERY_MS = 5 * SECOND;
/** What a filter learns is saved only this often, because it changes on every look and can be learned again. */
const LEARNING_SAVED_MS = 10 * MINUTE;

/** The ended loops that keep their lock until their notifications are delivered, by the path of their file. */
const stillDelivering = new Map<string, StateWriter>();

export const isOnlyDelivering = (dir: string, key: string): boolean => stillDelivering.has(pathOf(dir, key));

/** Takes the lock and reads the file. Throws if the loop runs elsewhere. */
export async function openPersistence(
  loop: Loop,
  outbox: Outbox,
  dir: string,
  onLost: (error: string) => void,
): Promise<Persistence> {
  const { ctx, plan } = loop;
  const currentKey = () => findKey(dir, ctx.session.settings.cwd, plan.config);
  const key = currentKey();
  const warn = (text: string) => showNotice(ctx, "warning", text);
  const files = new StateFiles(dir, key, { mask: ctx.session.masker.mask, warn, onLost });
  await stillDelivering.get(files.path)?.handOver();
  // Two loops can set out to adopt one nameless state at the same moment. The second then takes a key of its own.
  try {
    const stored = await files.open(ctx.signal);
    const saved = stored && withOwnWords(stored, loop);
    const isAdoptedByOther = saved?.name !== undefined && saved.name !== plan.config.name;
    if (!isAdoptedByOther || currentKey() === key) return new StateWriter(loop, outbox, key, files, saved);
    files.close();
  } catch (error) {
    if (currentKey() === key) throw error;
  }
  return openPersistence(loop, outbox, dir, onLost);
}

/** A state holds its line and its conditions masked. Where they are this loop's own, they are put back as typed. */
function withOwnWords(saved: SavedState, { ctx, plan: { config } }: Loop): SavedState {
  const unmasked = (stored: string, own: string) => (stored === ctx.session.masker.mask(own) ? own : stored);
  const line = unmasked(saved.line, config.line ?? "");
  return { ...saved, line, conditions: saved.conditions && unmasked(saved.conditions, conditionsOf(config)) };
}

/** Restores a loop, has it saved whenever a crash would lose something, and releases its lock at the end. */
class StateWriter implements Persistence {
  readonly keptEnding?: Ending;
  private readonly mapper: StateMapper;
  private readonly saver: Saver;
  private endedBefore?: string;
  private latestBefore?: LoopRun;
  /** What is to be said at the start, about ticks that were missed while loopchat was down. */
  private missed?: string;
  private stopListening?: () => void;

  constructor(
    private readonly loop: Loop,
    private readonly outbox: Outbox,
    readonly key: string,
    private readonly files: StateFiles,
    private saved: SavedState | undefined,
  ) {
    const isSameLine = saved?.line === loop.plan.config.line;
    // A watch with --count 1 is how cron runs a loop, so it never stays ended. It calls the model only on a change.
    const isOneLook = observes(loop.plan.config) && loop.plan.config.count === 1;
    const mayStayEnded = isSameLine && !isOneLook && loop.ctx.session.host.exiting !== undefined;
    if (mayStayEnded && files.hasCrashedSinceEnd) this.keptEnding = saved?.run.ending?.facts;
    this.mapper = new StateMapper(loop);
    this.saver = new Saver(files, this.mapper, this.outbox);
  }

  restore(): void {
    const { loop, saved, saver, mapper } = this;
    if (saved && this.keptEnding) mapper.restoreEnded(saved);
    else if (saved) mapper.restore(saved);
    if (saved) this.outbox.restore(saved);
    this.outbox.onChange = () => queueMicrotask(() => saver.saveOutbox());
    this.endedBefore = saved?.run.ending?.kind;
    this.latestBefore = loop.history.latest;
    this.missed = saved && describeMissed(saved, loop.plan, loop.ctx.session.wording);
    this.saved = undefined;

    const { observer, confirmation } = loop.plan;
    observer.onLines = () => saver.saveLines();
    observer.onLearned = () => saver.saveWhole(LEARNING_SAVED_MS);
    if (observer.journal) observer.journal.onUnsaved = () => saver.saveWhole();
    if (confirmation) confirmation.onCountLost = () => saver.saveProgress();
    loop.meter.onRequest = (expected) => {
      mapper.inFlight = expected;
      saver.saveProgress();
    };
    this.stopListening = loop.ctx.session.host.events.subscribe((event) => {
      if (event.loop === loop.id) this.onEvent(event);
    });
  }

  endsQuietly(ending: Ending): boolean {
    if (this.keptEnding) return true;
    const { plan, history, health } = this.loop;
    const hadNoNews = history.latest === this.latestBefore;
    const isCondition = "line" in ending || ending.kind === "exited_ok";
    if (isCondition) return hadNoNews && ending.kind === this.endedBefore;

    const isAsAsked = ending.kind === "count" || (ending.kind === "time" && plan.spec.forMs !== undefined);
    // A stream that exits is routine only with --count 1. One that was meant to keep running must notify.
    const isRoutine = isAsAsked || (ending.kind === "exited" && ending.exitCode === 0 && plan.config.count === 1);
    const hasUnreportedFailure = health.isFailing && !health.keepsGoing;
    // A scheduler starts short loops again and again, but nothing follows a service that has run for days.
    const wasShort = plan.schedule.clock.elapsed() < 2 * DAY;
    return isRoutine && wasShort && !hasUnreportedFailure && (hadNoNews || plan.config.count === 1);
  }

  async close(): Promise<void> {
    const hasOpened = this.stopListening !== undefined;
    if (!hasOpened) return this.release();
    this.mapper.freezeSeen();
    // The ending is saved together with its notification, which is about to be sent.
    await Promise.resolve();
    const { exiting } = this.loop.ctx.session.host;
    if (exiting && this.loop.ending?.kind !== "cancelled") this.files.markEnded(exiting);
    this.saver.saveWhole();
    stillDelivering.set(this.files.path, this);
    onAbort(this.outbox.closed, () => {
      this.saver.saveOutbox();
      this.release();
    });
  }

  /** Releases the lock for a new start of the same loop, which takes over any undelivered notifications. */
  async handOver(): Promise<void> {
    if (this.outbox.isSending) await sleepInterruptible(LAST_DELIVERY_MS, this.outbox.closed);
    this.outbox.close();
  }

  private onEvent(event: SessionEvent): void {
    const { saver } = this;
    if (event.type === "loop_start") queueMicrotask(() => this.onStart());
    if (event.type === "loop_start" || event.type === "loop_pause") this.afterNotifications(() => saver.saveWhole());
    if (event.type === "tool_end") this.onCall(stepOfCall(event));
    if (event.type !== "iteration_end") return;

    this.mapper.inFlight = undefined;
    this.mapper.calls = undefined;
    if (event.result === "skipped") saver.saveProgress(SECOND);
    else if (event.quiet || event.result === "failed") this.afterNotifications(() => saver.saveProgress());
    else this.afterNotifications(() => saver.saveWhole());
  }

  /** A call is saved at once, because it may have changed something that the user will ask about after a crash. */
  private onCall(call: Step): void {
    const { mapper, saver } = this;
    mapper.calls = [...(mapper.calls ?? []), call];
    saver.saveProgress();
  }

  private onStart(): void {
    const { loop, missed } = this;
    this.missed = undefined;
    this.outbox.sendRestored();
    if (!missed) return;
    showNotice(loop.ctx, "warning", `#${loop.id} ${missed}`);
    loop.notifier?.sendNote(missed);
  }

  /**
   * Saves once the event's notifications are in the outbox, or a crash could lose them. An ended loop is saved by
   * `close`.
   */
  private afterNotifications(save: () => void): void {
    queueMicrotask(() => {
      if (this.loop.state !== "ended") save();
    });
  }

  private release(): void {
    stillDelivering.delete(this.files.path);
    this.stopListening?.();
    this.saver.stop();
    if (this.files.isUnsaved) this.loop.ctx.session.leftUndone.add(this.files.path);
    this.files.close();
    this.mapper.forgetSeen();
  }
}
