import { showNotice } from "../../chat/context.js";
import type { Ending } from "../../events/facts.js";
import { formatTime } from "../../system/time/duration.js";
import { sleepInterruptible } from "../../system/time/sleep.js";
import { type JournalEntry, showEntry, timeOf } from "../base/entry.js";
import { isByUser, isPause } from "../base/reasons.js";
import type { Loop } from "../core/loop.js";
import { containsLine } from "../output/conditions.js";

// Passes news to the user without an answer. It stays in the journal or the backlog, for a later run.

/** Shows the news that the user has not seen, and notifies of it. */
export function showUnanswered(loop: Loop): void {
  const entries = showUnshown(loop);
  loop.notifier?.onUnanswered(entries);
  // The news is saved as shown only now, with its notification in the outbox, or a crash in between would lose that.
  loop.plan.observer.journal?.onUnsaved?.();
}

/** Shows news that has waited too long for the model. It is a task of its own, as a run that hangs can tell nobody. */
export async function showLateNews(loop: Loop): Promise<void> {
  const { journal } = loop.plan.observer;
  if (!journal || !loop.body.callsModel) return;
  while (!loop.ended.aborted) {
    await sleepInterruptible(journal.msUntilLate, loop.ended, journal.added.signal);
    if (journal.msUntilLate <= 0) showUnanswered(loop);
  }
}

/** Shows the changes that nobody has seen yet, when a loop ends by itself. */
export function showBeforeEnding(loop: Loop, ending: Ending): void {
  const { observer, config } = loop.plan;
  const { journal } = observer;
  if (!journal || isPause(ending)) return;
  observer.beforeEnding();
  if (isByUser(ending) || !journal.unshown.some(({ isChange }) => isChange)) return;

  const entries = showUnshown(loop);
  // The notification of the ending already covers the look that met the condition, but only one line of a stream.
  const last = entries.at(-1)?.text.trimEnd() ?? "";
  const isOnlyThatLine = "line" in ending && containsLine(last, ending) && !last.includes("\n");
  const isLastCovered = config.follow ? isOnlyThatLine : ending === journal.condition;
  loop.notifier?.onUnanswered(isLastCovered ? entries.slice(0, -1) : entries);
}

function showUnshown({ id, plan, ctx }: Loop): JournalEntry[] {
  const entries = plan.observer.takeUnshown();
  const [first] = entries;
  if (first) showNotice(ctx, "info", ctx.session.wording.unanswered(id, formatTime(new Date(timeOf(first)))));
  for (const entry of entries) showEntry(ctx, entry);
  return entries;
}
