import type { AlertParts, Ending, Summary } from "../../events/facts.js";
import type { JournalEntry } from "./entry.js";
import type { News, Tick } from "./tick.js";

export interface SentNews {
  text: string;
  /** When it was sent or seen, in ISO 8601. */
  at: string;
}

/** The interface through which the rest of a loop uses --notify and --notify-if. */
export interface Notifier {
  /** The name that the loop's notifications start with. */
  readonly name: string;
  /** Under --notify-if, the news that the user last had, until the model says that it is over. */
  lastNotified?: SentNews;
  /** The latest news, whether or not it was sent, for a notification that has none of its own. */
  lastNews?: SentNews;
  /** The last notification that gave the state of the check said that it was failing. */
  hasToldOfOutage: boolean;
  /** Adds a change in the loop's health to the notification of the current tick. */
  add(parts: Pick<AlertParts, "recovered" | "note" | "trouble" | "modelLimit">): void;
  /** Sends at most one notification for a tick. If the tick ends the loop, that is left to `onEnding`. */
  onTick(tick: Tick, ending: Ending | undefined): void;
  /** Sends what has been added, without waiting for the tick to end. */
  flush(): void;
  onEnding(ending: Ending): void;
  /** Notifies at once of something that belongs to no tick. */
  sendNote(note: string): void;
  /** Notifies of an outage that has started or ended with no news, at once unless the loop is ending. */
  onCheck(change: Summary, ending: Ending | undefined): void;
  /** Notifies of news that the model has not answered. */
  onUnanswered(entries: JournalEntry[]): void;
  /** Called when the model uses its tool to notify, under --notify-if. */
  onModelNotifies(news: News, text: string, isOver: boolean): void;
}
