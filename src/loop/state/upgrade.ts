import { asObject, asText, isObject, type Json } from "../../system/json.js";

/** Turns a state of an earlier version into one of the current version. Anything else comes back as it is. */
export function upgrade(content: unknown): unknown {
  if (!isObject(content)) return content;
  if (content.v === 1) return fromVersion2(fromVersion1(content));
  return content.v === 2 ? fromVersion2(content) : content;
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
