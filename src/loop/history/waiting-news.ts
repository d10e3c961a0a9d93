import type { WaitingNews } from "../../events/facts.js";
import { ROW_LENGTH } from "../../messages/status.js";
import { oneLine } from "../../system/text/plain-text.js";
import { countChanges, type JournalEntry, timeOf } from "../base/entry.js";
import type { NewsLine } from "../wording/news-line.js";

const MAX_LISTED = 10;

/** Words news that has no answer yet, in the room of one row. */
export const describeUnanswered = (entry: JournalEntry, newsLine: NewsLine): string =>
  oneLine(newsLine.ofEntry(entry, ROW_LENGTH), ROW_LENGTH);

/** Lists the latest entries, for the end of a history. The first of them counts any that are left out. */
export function listWaiting(entries: JournalEntry[], newsLine: NewsLine): WaitingNews[] {
  const leftOut = countChanges(entries.slice(0, -MAX_LISTED));
  return entries.slice(-MAX_LISTED).map((entry, index) => {
    const line = describeUnanswered(entry, newsLine);
    return { at: timeOf(entry), gist: { line, earlierChanges: index === 0 ? leftOut : undefined } };
  });
}
