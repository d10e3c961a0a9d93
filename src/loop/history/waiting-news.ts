import type { WaitingNews } from "../../events/facts.js";
import type { Wording } from "../../messages/en.js";
import { describeSummary, ROW_LENGTH } from "../../messages/summary.js";
import { countChanges, type JournalEntry, timeOf } from "../base/entry.js";
import type { NewsLine } from "../wording/news-line.js";

const MAX_LISTED = 10;

/** Words news that has no answer yet, in the room of one row. */
export const describeUnanswered = (w: Wording, entry: JournalEntry, newsLine: NewsLine): string =>
  describeSummary(w, newsLine.ofEntry(entry, ROW_LENGTH));

/** Lists the latest entries, for the end of a history. The first of them counts any that are left out. */
export function listWaiting(entries: JournalEntry[], newsLine: NewsLine): WaitingNews[] {
  const leftOut = countChanges(entries.slice(0, -MAX_LISTED));
  return entries.slice(-MAX_LISTED).map((entry, index) => {
    return {
      at: timeOf(entry),
      gist: { ...newsLine.ofEntry(entry, ROW_LENGTH), earlierChanges: index === 0 ? leftOut : undefined },
    };
  });
}
