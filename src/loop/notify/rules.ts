import type { LoopConfig } from "../../events/loop-config.js";
import type { JournalEntry } from "../base/entry.js";
import type { Tick } from "../base/tick.js";
import type { Loop } from "../core/loop.js";
import type { Plan } from "../core/plan.js";
import { reportsError } from "../output/conditions.js";
import { isScheduled, observes } from "../parse/spec.js";

// Decides which of a loop's ticks get a notification.

/** Whether a look is worth a notification even without an answer. */
export function isAlarming(
  { notifiesOfBadStart }: Plan,
  { isChange, isBadStart, isRepeat, check }: JournalEntry,
): boolean {
  if (isRepeat) return false;
  const isRecovery = check?.isFailing === false;
  return isChange || isRecovery || (notifiesOfBadStart && isBadStart === true);
}

/** Whether --notify notifies of a tick whose run has succeeded. */
export function notifiesOfAnswer({ plan, progress }: Loop, tick: Tick): boolean {
  const { config, body } = plan;
  const { outcome, news, previousAnswer } = tick;
  // Past the budget nobody judges --notify-if, so any news may be what the user asked to hear of.
  const wantsAll = tick.ranWithoutModel ? !news?.entry?.isShown : config.notify;
  if (!wantsAll || outcome.status !== "done" || tick.blip || news?.entry?.isRepeat) return false;
  if (tick.isChange || (news?.entry && isAlarming(plan, news.entry))) return true;
  // The status of a watched command is left out here, because it is news only when it changes.
  const exitCode = tick.showsNews ? undefined : outcome.exitCode;
  if (isScheduled(config)) return progress.tally.ran === 1 || body.callsModel || Boolean(exitCode);
  return plan.notifiesOfBadStart && !previousAnswer && reportsError(exitCode, outcome.text);
}

/** A watch has lost nothing when a tick fails, so it notifies only when its trouble starts and ends. */
export const notifiesOfEachFailure = (config: LoopConfig): boolean => isScheduled(config) && !observes(config);

/** Whether the loop's prompt is worth reading by itself, when the model cannot answer it. */
export const isReminder = (config: LoopConfig): boolean =>
  isScheduled(config) && config.kind === "model" && !observes(config);
