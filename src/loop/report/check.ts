import { showNotice } from "../../chat/context.js";
import type { Ending, Summary } from "../../events/facts.js";
import { describeSummary } from "../../messages/summary.js";
import type { Loop } from "../core/loop.js";
import { showUnanswered } from "./unanswered.js";

// Tells of an outage that starts or ends with no news to carry it, as when a check hangs. No model is asked.

export const labelOf = ({ id, plan, ctx }: Loop): string =>
  (plan.config.name ?? ctx.session.wording.loopLabel(id)) + ctx.session.wording.punctuation.colon;

/** Returns the change in a check's state that nobody has been told of. A line that looks wrong is left to its pause. */
export function takeCheckChange({ plan, health }: Loop, ending?: Ending): Summary | undefined {
  const { outages } = plan.observer;
  const looksWrong = health.counts.looks > 0 && !health.keepsGoing;
  const check = looksWrong && !ending ? undefined : outages?.takeChange();
  return check && outages?.summaryOf(check);
}

export function announceCheck(loop: Loop, change: Summary, ending?: Ending): void {
  const { ctx, plan } = loop;
  // News from before the outage goes first, or it would come later and read as an all clear.
  if (change.check?.isFailing && plan.observer.journal?.unshown.length) showUnanswered(loop);
  const level = change.check?.isFailing ? "warning" : "info";
  if (!ending) showNotice(ctx, level, labelOf(loop) + describeSummary(ctx.session.wording, change));
  loop.notifier?.onCheck(change, ending);
  plan.observer.journal?.onUnsaved?.();
}

/** A first look may hang or only be slow, so it is not called an outage. */
export function announceSlowStart(loop: Loop, time: string): void {
  const note = loop.ctx.session.wording.slowFirstLook(time);
  showNotice(loop.ctx, "warning", labelOf(loop) + note);
  loop.notifier?.sendNote(note);
}
