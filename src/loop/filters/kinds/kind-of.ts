import { isErrorLine } from "../../../system/text/severity.js";

const MAX_KIND_LENGTH = 4000;
const MONTH_OR_DAY = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun";
const VARIABLES = [
  // This matches a URL or a path.
  String.raw`(?:[a-z]+:\/\/|[A-Z]:\\|[.~]{0,2}\/(?=[\w.])|\\\\)(?:[^\s"',;:)\]>]|:(?![A-Za-z]{2}))*`,
  // This matches a word with a digit in it, and its unit. Dots, colons and dashes join such words, as in times and
  // addresses.
  String.raw`[-+]?[A-Za-z_.~/-]*\d[\w.~/+-]*(?::(?![A-Za-z]{3})[\w.~/+-]*)*(?: ?(?:[kKMGT]i?B|B|[nuµm]s|[AP]M|bytes?)\b)?`,
  String.raw`(?:${MONTH_OR_DAY}),?(?= +(?:\d|${MONTH_OR_DAY}))`,
  // This matches an e-mail address, or an id that happens to have no digit.
  String.raw`[\w.+-]{1,64}@[a-z][\w.-]*\.[a-z]{2,}|[a-f]{8,}\b`,
].join("|");
const VARIABLE = `(?<![\\w./-])(?:${VARIABLES})`;
// Several variable words in a row count as one, so that lists of different lengths have the same kind.
const VARYING = new RegExp(`${VARIABLE}(?:[ ,]+(?:${VARIABLES}))*| {2,}`, "g");
/**
 * Matches what stays part of the kind even though it has digits: a log level, an HTTP or exit status, or an exception.
 */
const STATUS = new RegExp(
  [
    String.raw`(?:HTTP(?:\/[\d.]+)?"?|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) +\S{1,2000}(?: -+>?)?|\||:\/\/\S{1,2000} -+>|Completed|replied|responded(?: with)?) ([1-5]\d\d)(?![\w.])`,
    String.raw`(?:[Ss]tatus|STATUS|[Cc]ode|CODE|\b[Ee]xit(?:ed)?(?: with| value)?|returned|[Rr]esponse|\bsignal|\brc|\b[Ll]evel|severity|PRIORITY)[^\w.,;/-]{1,8}(-?\d{1,3})(?![\w:-]|\.\d)`,
    String.raw`\b(DEBUG|INFO|WARN|ERROR|FATAL)|\bError (\d{1,3})$|(?:Error|Exception)\b(?<=(\w{1,60}))`,
    // These match the level in glog (E1225 10:00:00), in syslog (<3>), and at the end of a name (app1.error).
    String.raw`\b([IWEF])\d{4} \d\d:|^<(\d{1,3})>|\.(info|notice|warn|warning|err|error|crit|alert|emerg|up|down)(?![\w.])`,
  ].join("|"),
  "g",
);

const A_REQUEST = /\b(?:GET|POST|PUT|PATCH|DELETE) +(?:\/|http)|(?:^| )\/\S{0,2000} [1-5]\d\d \d/;
const A_BARE_STATUS = /(?<=^|[\s[("]|[A-Z]\/)[1-5]\d\d(?=$|[\s\])"])(?! ?(?:ms|B|bytes)\b)/;

/** Matches one word of a name such as `s3_upload_failed` or `s3UploadFailed`. */
const NAME_PART =
  /(?<![A-Za-z\d])(?:[A-Z]?[a-z]{2,}|[A-Z]{3,}|[A-Za-z]+\d{1,3}(?=[A-Z][a-z]{2}))(?:[A-Z][a-z]{2,})*(?![A-Za-z\d])/g;
// A word has a vowel and a letter that is not a hexadecimal digit, which random ids seldom have both of.
const isWord = (part: string) => /[aeiouy]/i.test(part) && /[g-z]/i.test(part);
/** This quick test rules out times, numbers and most paths before the slower search for a name. */
const MAY_HOLD_NAME = /[A-Za-z]{2}[_.:-]|[_.:-][A-Za-z]{2}|\d[A-Z][a-z]{2}/;
/** Matches what is not a name: a month, a unit, a path or an address. */
const NO_NAME = /(?<![^ ,])(?:[A-Za-z]+(?![^ ,])|[^ ,/\\@]*[/\\@][^ ]*)/g;

/**
 * Replaces variable text with `*`, but keeps the words of a name that has a digit in it, such as `s3_upload_failed`.
 */
function wordsIn(varying: string): string {
  if (!MAY_HOLD_NAME.test(varying)) return "*";
  const parts = varying.replace(NO_NAME, "").match(NAME_PART);
  return parts ? `*${parts.filter(isWord).join("*").replace(/\d/g, "")}*` : "*";
}

/** Lines that differ only in times, numbers, ids, addresses and paths have the same kind. */
export function kindOf(wholeLine: string): string {
  const line = wholeLine.slice(0, MAX_KIND_LENGTH);
  let kind = line.replace(VARYING, wordsIn).replace(/\*[* ]+/g, "*");
  let hasStatus = false;
  STATUS.lastIndex = 0;
  for (let match = STATUS.exec(line); match; match = STATUS.exec(line)) {
    hasStatus ||= Boolean(match[1] ?? match[2]);
    kind += ` ${match.findLast(Boolean)}`;
  }
  // In a request line of an unknown format, the first number that could be an HTTP status is taken for one.
  return hasStatus || !A_REQUEST.test(line) ? kind : `${kind} ${A_BARE_STATUS.exec(line)}`;
}

/** Whether a line tells of an error, or its `kind` has an HTTP status of 5xx. */
export const isError = (line: string, kind: string): boolean => / 5\d\d\b/.test(kind) || isErrorLine(line);
