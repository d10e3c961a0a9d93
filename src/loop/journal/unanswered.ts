import { done, showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { Ending } from "../../events/facts.js";
import { formatTime } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import { isByUser, isPause } from "../endings/reasons.js";
import type { Loop } from "../loop.js";
import type { JournalEntry } from "./entry.js";
import type { Journal } from "./journal.js";

// Passes a journal's news to the user without an answer from the model.

/** Shows the entries that the user has not seen, and notifies of them. They stay in the journal for the model. */
export function showUnanswered(loop: Loop, ctx: LoopContext, journal: Journal, toNotifyOf = journal.unshown) {
  const entries = journal.unshown;
  const news = journal.news(entries);
  if (!news?.show) return Promise.resolve<Outcome>(done());
  const { seenAt } = entries[0] as JournalEntry;
  showNotice(ctx, "info", ctx.session.wording.unanswered(loop.id, formatTime(new Date(seenAt))));
  const showing = news.show(ctx);
  loop.notifier?.onUnanswered(toNotifyOf);
  journal.markShown();
  return showing;
}

/** Shows the changes that nobody has seen yet, when a loop ends by itself. */
export function showBeforeEnding(loop: Loop, ending: Ending): void {
  const { failurePolicy, persistence, progress, plan } = loop;
  const { journal } = plan.observer;
  if (!journal || isByUser(ending) || isPause(ending)) return;
  if (failurePolicy?.canRunWithoutModel) plan.observer.recordWaitingLines(loop.ctx);
  // Without --keep-going, a stream only reports how many lines were left, and under --state the next start retries a
  // failed run.
  const isRetriedLater = persistence !== undefined && progress.lastOutcome.status === "failed";
  if (!failurePolicy && (journal.endsInOpenBatch || isRetriedLater)) return;
  const { unshown } = journal;
  if (!unshown.some(({ isChange }) => isChange)) return;
  // The notification of the ending already covers the look that met the condition.
  const toNotifyOf = ending === journal.condition ? unshown.slice(0, -1) : unshown;
  void showUnanswered(loop, loop.ctx, journal, toNotifyOf);
}
