import type { LoopInfo } from "../events/events.js";
import type { Alert, AlertParts, Summary, Trouble } from "../events/facts.js";
import { LIMITS } from "../system/limits.js";
import { SEPARATOR as BETWEEN_LINES } from "../system/text/pack.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatMinute } from "../system/time/duration.js";
import type { Wording } from "./en.js";
import { joined } from "./joined.js";
import { describeReason, describeVerdict } from "./loop.js";
import { describeSummary, NEWS_ROOM, SHORT_ROOM } from "./summary.js";

// Builds a notification: one line that starts with the loop's name and the time.

const SEPARATOR = " · ";
const MIN_NEWS_LENGTH = 60;

export function describeAlert(w: Wording, alert: Alert, info: LoopInfo, length = LIMITS.notification): string {
  const head = alert.name + w.punctuation.comma + withTime(w, alert.at, "");
  // Only the news is cut to fit, so that a long answer cannot push out the verdict.
  const withNews = (cut: (text: string) => string) => head + describeParts(w, alert, info, cut);
  const room = Math.max(MIN_NEWS_LENGTH, length - withNews(() => "").length - SEPARATOR.length);
  return withNews((text) => oneLine(text, room));
}

export const withTime = (w: Wording, at: string, text: string): string =>
  formatMinute(new Date(at)) + w.punctuation.colon + text;

export function describeParts(w: Wording, parts: AlertParts, info: LoopInfo, cut = (text: string) => text): string {
  const { recovered = [], note, trouble, modelLimit, ending, lastNews } = parts;
  const recoveries = recovered.map((source) => w.recovered[source]);
  const news = cut(describeAllNews(w, parts));
  const texts = [
    // The state of a check always comes first.
    ...(parts.news?.check ? [news, ...recoveries] : [...recoveries, news]),
    note,
    trouble && joined([describeTrouble(w, trouble), !ending && describeGoingOn(w, info)], w.punctuation.semicolon),
    modelLimit && w.withoutModel(describeReason(w, modelLimit)),
    ending && describeVerdict(w, { ...info, facts: { ...info.facts, ending } }),
    lastNews && w.lastNews(formatMinute(new Date(lastNews.at)), cut(lastNews.text)),
  ];
  return joined(texts, SEPARATOR);
}

/** Returns the room for each of `count` pieces of news in one notification. */
export const roomForEach = (count: number): number =>
  count === 1 ? NEWS_ROOM : Math.max(SHORT_ROOM, Math.floor(NEWS_ROOM / count) - SHORT_ROOM / 4);

export function describeAllNews(w: Wording, { news, moreNews = [] }: AlertParts): string {
  const describe = (summary: Summary) => describeSummary(w, summary, roomForEach(moreNews.length + 1));
  const later = moreNews.map((each) => withTime(w, each.at, describe(each.news)));
  return joined([news && describe(news), ...later], BETWEEN_LINES);
}

const describeTrouble = (w: Wording, { source, reason, isUnreachable }: Trouble) =>
  (isUnreachable ? w.modelUnreachable : w.troubles[source])(reason);

function describeGoingOn(w: Wording, { state, facts }: LoopInfo): string | undefined {
  if (state === "ended" || facts.pace.kind === "once") return undefined;
  return facts.observed.length > 0 ? w.stillWatching : w.stillTrying;
}
