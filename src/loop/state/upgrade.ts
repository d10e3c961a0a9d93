import type { Outage } from "../../events/facts.js";
import { en } from "../../messages/en.js";
import { asAmount, asArray, asObject, asText, isObject, type Json } from "../../system/json.js";
import { isErrorLine } from "../../system/text/severity.js";
import { RANKS } from "../filters/kinds/ranking.js";
import { entryOf } from "../follow/excerpt.js";
import { piecesFrom } from "../follow/pieces.js";
import { lastTickIn, waitingRowOf } from "../history/history.js";
import { isFailure } from "../output/diagnostics/failure.js";
import type { SavedState } from "./format.js";

/** Turns a state of an earlier version into one of the current version. Anything else comes back as it is. */
export function upgrade(content: unknown): unknown {
  if (!isObject(content)) return content;
  if (content.v === 1) return upgrade(fromVersion1(content));
  if (content.v === 2) return upgrade(fromVersion2(content));
  return content.v === 3 ? fromVersion3(content) : content;
}

/**
 * Before version 4, news got its row only when a run on it had ended. It is called after any progress has been
 * added.
 */
export function withWaitingRows(saved: SavedState): SavedState {
  const { history, journal, observed, commands, savedAt } = saved;
  const recordedUntil = history.at(-1)?.lastAt ?? "";
  const entries = journal?.entries.filter(({ seenAt, isShown }) => seenAt > recordedUntil || !isShown) ?? [];
  const lines = piecesFrom(observed.followed?.lines ?? [], observed.followed?.shownTo ?? 0);
  if (lines.length > 0) entries.push(entryOf(lines, savedAt));
  const rows = entries.map((entry) =>
    waitingRowOf(en, { kind: "model", watch: commands }, entry, lastTickIn(history) + 1),
  );
  return { ...saved, history: [...history, ...rows] };
}

function fromVersion3(content: Json): Json {
  const observed = asObject(content.observed);
  const savedAt = asText(content.savedAt);
  const followed = isObject(observed.followed) ? withRankedLines(observed.followed, savedAt) : undefined;
  const outage = outageIn(observed, asObject(content.trouble), savedAt);
  const outages = outage && { all: [outage], isPassedOn: true };
  return { ...content, v: 4, observed: { ...observed, followed, outages } };
}

/** Version 3 kept a follow's lines as one text, with no ranks and no times. */
function withRankedLines({ waiting, shown, ...rest }: Json, savedAt: string): Json {
  const cameAt = Date.parse(savedAt);
  const lines = [...asText(waiting).matchAll(/[^\n]*\n|[^\n]+/g)].map(({ 0: text, index: start }) => {
    return { text, start, cameAt, rank: isErrorLine(text) ? RANKS.error : RANKS.familiar };
  });
  return { ...rest, lines, answeredTo: 0, shownTo: shown };
}

/** Version 3 knew of no outage, but one shows in the last output that was news, or in the count of failed looks. */
function outageIn({ watched }: Json, trouble: Json, savedAt: string): Outage | undefined {
  const looks = asArray(watched).map((each) => asObject(asObject(each).told));
  const hasFailed = ({ exitCode, stderr }: Json) => isFailure(asAmount(exitCode) ?? 0, { isWritten: Boolean(stderr) });
  const failed = looks.find(hasFailed);
  if (!failed) return trouble.looks ? { since: savedAt, reason: "", hasOutput: false } : undefined;
  const since = new Date(asAmount(failed.from) ?? 0).toJSON();
  return { since, reason: `exit status ${failed.exitCode}`, hasOutput: true };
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
