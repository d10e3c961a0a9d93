import { asObject, asText, isObject, type Json } from "../../system/json.js";
import { isErrorLine } from "../../system/text/severity.js";
import { RANKS } from "../filters/kinds/ranking.js";

/** Turns a state of an earlier version into one of the current version. Anything else comes back as it is. */
export function upgrade(content: unknown): unknown {
  if (!isObject(content)) return content;
  if (content.v === 1) return upgrade(fromVersion1(content));
  if (content.v === 2) return upgrade(fromVersion2(content));
  return content.v === 3 ? fromVersion3(content) : content;
}

/** Version 3 kept a follow's lines as one text, with no ranks and no times. */
function fromVersion3(content: Json): Json {
  const observed = asObject(content.observed);
  if (!isObject(observed.followed)) return { ...content, v: 4 };
  const { waiting, shown, ...rest } = observed.followed;
  const cameAt = Date.parse(asText(content.savedAt));
  const lines = [...asText(waiting).matchAll(/[^\n]*\n|[^\n]+/g)].map(({ 0: text, index: start }) => {
    return { text, start, cameAt, rank: isErrorLine(text) ? RANKS.error : RANKS.familiar };
  });
  return { ...content, v: 4, observed: { ...observed, followed: { ...rest, lines, answeredTo: 0, shownTo: shown } } };
}

/** Version 2 moved a follow's lines to the journal once they had been shown. */
function fromVersion2(content: Json): Json {
  const observed = asObject(content.observed);
  if (!isObject(observed.followed)) return { ...content, v: 3 };
  const { entries, condition } = asObject(content.journal);
  const texts = Array.isArray(entries) ? entries.map((entry) => asText(asObject(entry).text)) : [];
  const shown = texts.join("");
  const followed = { ...observed.followed, waiting: shown + asText(observed.followed.waiting), shown: shown.length };
  return { ...content, v: 3, observed: { ...observed, followed }, journal: { entries: [], condition } };
}

function fromVersion1(content: Json): Json {
  const { unanswered, ...trouble } = asObject(content.trouble);
  const { undelivered } = content;
  return {
    ...content,
    v: 2,
    trouble: content.trouble && trouble,
    journal: isObject(unanswered) ? journalOf(unanswered, asText(content.savedAt)) : undefined,
    // Version 1 joined the notifications that it sent again with line breaks.
    undelivered: Array.isArray(undelivered) ? undelivered.flatMap(linesOf) : undelivered,
  };
}

const linesOf = (text: unknown) => (typeof text === "string" ? text.split("\n") : text);

/** Version 1 kept only news that had been shown, as two texts that each start with a local time. */
function journalOf({ earlier, latest, data, hasChange, isDiff }: Json, savedAt: string) {
  const entries = [earlier, latest].filter(Boolean).map((timed) => {
    const [timeLine = "", time = ""] = /^\[(.*)\]\n/.exec(asText(timed)) ?? [];
    const seenAt = new Date(time).toJSON() ?? savedAt;
    return { seenAt, text: asText(timed).slice(timeLine.length), isChange: hasChange, isDiff, isShown: true };
  });
  return { entries, data };
}
