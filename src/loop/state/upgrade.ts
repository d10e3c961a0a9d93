import { asObject, asText, isObject, type Json } from "../../system/json.js";

/** Turns a state of version 1 into one of version 2. Anything else comes back as it is. */
export function upgrade(content: unknown): unknown {
  if (!isObject(content) || content.v !== 1) return content;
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
