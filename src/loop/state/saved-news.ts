import type { WaitingNews } from "../../events/facts.js";
import { type JournalEntry, joinEntries } from "../base/entry.js";
import { entryOf } from "../follow/excerpt.js";
import { listWaiting } from "../history/waiting-news.js";
import { NewsLine } from "../wording/news-line.js";
import type { SavedState } from "./format.js";

// Reads from a saved loop the news that its history does not have, because no run on it has ended.

export function listSavedWaiting(saved: SavedState): WaitingNews[] {
  const newsLine = new NewsLine({ kind: "model", watch: saved.commands });
  const looks = listWaiting(unrecordedEntriesOf(saved), newsLine);
  return [...looks, ...listWaiting(followedLinesOf(saved), newsLine)];
}

/** Returns the full text of the news that has no row, for the model. */
export const textOfSavedWaiting = (saved: SavedState): string =>
  joinEntries([...unrecordedEntriesOf(saved), ...followedLinesOf(saved)]);

/**
 * Returns the journal's entries that have no row. One that was seen during a slow run is older than the end of that
 * run's row, so an entry that has not been shown counts too.
 */
function unrecordedEntriesOf({ journal, history }: SavedState): JournalEntry[] {
  const recordedUntil = history.at(-1)?.lastAt ?? "";
  return journal?.entries.filter(({ seenAt, isShown }) => seenAt > recordedUntil || !isShown) ?? [];
}

function followedLinesOf({ observed, savedAt }: SavedState): JournalEntry[] {
  const lines = observed.followed?.lines ?? [];
  return lines.length > 0 ? [entryOf(lines, savedAt)] : [];
}
