const MAX_KIND_LENGTH = 4000;
const MONTH_OR_DAY = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Mon|Tue|Wed|Thu|Fri|Sat|Sun";
const VARIABLES = [
  // A URL or a path.
  String.raw`(?:[a-z]+:\/\/|[A-Z]:\\|[.~]{0,2}\/(?=[\w.])|\\\\)(?:[^\s"',;:)\]>]|:(?![A-Za-z]{2}))*`,
  // A word with a digit in it, and its unit. Dots, colons and dashes join such words, as in times and addresses.
  String.raw`[-+]?[A-Za-z_.~/-]*\d[\w.~/+-]*(?::(?![A-Za-z]{3})[\w.~/+-]*)*(?: ?(?:[kKMGT]i?B|B|[nuµm]s|[AP]M|bytes?)\b)?`,
  String.raw`(?:${MONTH_OR_DAY}),?(?= +(?:\d|${MONTH_OR_DAY}))`,
  // An e-mail address, or an id that happens to have no digit.
  String.raw`[\w.+-]{1,64}@[a-z][\w.-]*\.[a-z]{2,}|[a-f]{8,}\b`,
].join("|");
const VARIABLE = `(?<![\\w./-])(?:${VARIABLES})`;
// Several in a row are one, so that a list may have any length.
const VARYING = new RegExp(`${VARIABLE}(?:[ ,]+(?:${VARIABLES}))*| {2,}`, "g");
/** What belongs to the kind even in a word with digits: a level, an HTTP or exit status, an exception. */
const STATUS = new RegExp(
  [
    String.raw`(?:HTTP(?:\/[\d.]+)?"?|\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) +\S{1,2000}(?: -+>?)?|\||:\/\/\S{1,2000} -+>|Completed|replied|responded(?: with)?) ([1-5]\d\d)(?![\w.])`,
    String.raw`(?:[Ss]tatus|STATUS|[Cc]ode|CODE|\b[Ee]xit(?:ed)?(?: with| value)?|returned|[Rr]esponse|\bsignal|\brc|\b[Ll]evel|severity|PRIORITY)[\s"'\\:=>(]{1,8}(-?\d{1,3})(?![\w:-]|\.\d)`,
    String.raw`\b(DEBUG|INFO|WARN|ERROR|FATAL)|\bError (\d{1,3})$|(?:Error|Exception)\b(?<=(\w{1,60}))`,
    // The level of glog and Kubernetes (E1225 10:00:00), of syslog (<3>), and one that ends a name (app1.error).
    String.raw`\b([IWEF])\d{4} \d\d:|^<(\d{1,3})>|\.(info|notice|warn|warning|err|error|crit|alert|emerg|up|down)(?![\w.])`,
  ].join("|"),
  "g",
);

const A_REQUEST = /\b(?:GET|POST|PUT|PATCH|DELETE) +(?:\/|http)|(?:^| )\/\S{0,2000} [1-5]\d\d \d/;
const A_BARE_STATUS = /(?<=^|[\s[("]|[A-Z]\/)[1-5]\d\d(?=$|[\s\])"])(?! ?(?:ms|B|bytes)\b)/;

/** Letters in one case or in camel case, between the separators of a name, or after its digits in `s3UploadFailed`. */
const NAME_PART =
  /(?<![A-Za-z\d])(?:[A-Z]?[a-z]{2,}|[A-Z]{3,}|[A-Za-z]+\d{1,3}(?=[A-Z][a-z]{2}))(?:[A-Z][a-z]{2,})*(?![A-Za-z\d])/g;
// Random letters seldom have both a vowel and something that is no hexadecimal digit.
const isWord = (part: string) => /[aeiouy]/i.test(part) && /[g-z]/i.test(part);
/** A quick test, which times, numbers and most paths fail. */
const MAY_HOLD_NAME = /[A-Za-z]{2}[_.:-]|[_.:-][A-Za-z]{2}|\d[A-Z][a-z]{2}/;
/** A month, a unit, a path or an address. */
const NO_NAME = /(?<![^ ,])(?:[A-Za-z]+(?![^ ,])|[^ ,/\\@]*[/\\@][^ ]*)/g;

/** What stays of a stretch that varies: the words of a name that has a digit in it, as `s3_upload_failed` has. */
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
  // In a request's line of any other form, the first number that could be a status is taken for one.
  return hasStatus || !A_REQUEST.test(line) ? kind : `${kind} ${A_BARE_STATUS.exec(line)}`;
}

const ERROR_LEVELS = [
  /\b(?:ERROR|ERR|FATAL|SEVERE|CRIT(?:ICAL)?|PANIC|ALERT|EMERG)\b/,
  // In lower case, only where a level would stand: `[error]`, `error:`, `level=error`, `app.err`.
  /[[<.](?:err(?:or)?|crit|fatal|alert|emerg)[\]>:\s]|\b(?:[Ee]rror|[Ff]atal|panic): |(?:level|severity)\W{1,5}(?:err|fatal|crit|panic)/,
  // An exception or a trace.
  /\w(?:Error|Exception)\b|^Traceback /,
  // In numbers: glog, syslog, journald's JSON, and pino.
  /\b[EF]\d{4} \d\d:|^<[0-3]>|"PRIORITY":"[0-3]"|"level": ?[56]0\b/,
];

/** Whether a line has the level of an error, or its `kind` a server's error for a status. */
export const isError = (line: string, kind: string): boolean =>
  / 5\d\d\b/.test(kind) || ERROR_LEVELS.some((level) => level.test(line.slice(0, MAX_KIND_LENGTH)));
