// The one definition of a line that tells of an error or a warning.

/** `level` is an error's level, `warning` is a warning's level, and `words` is a message that reads like an error. */
type Meaning = "level" | "warning" | "words";

const MAX_LENGTH = 4000;
/** This rules out a field that has no error in it, such as `lastError: null`. */
const NOT_EMPTY = String.raw`(?!"? ?[:=] ?(?:0|none|null|false|"")(?: ?[,;})\]]| *$| \w+=))`;

const SIGNS: Record<string, [Meaning, pattern: string]> = {
  "upper case": ["level", String.raw`\b(?:ERROR|ERR|FATAL|SEVERE|CRIT(?:ICAL)?|PANIC|ALERT|EMERG)\b${NOT_EMPTY}`],
  "nginx, Apache, syslog": ["level", String.raw`[[<.](?:err(?:or)?|crit|fatal|alert|emerg)[\]>:\s]`],
  "logfmt, JSON": ["level", String.raw`(?:level|severity)\W{1,5}(?:err|fatal|crit|panic)`],
  "after a timestamp": ["level", String.raw`^[^a-z]{8,40}(?:error|fatal)\b${NOT_EMPTY}`],
  glog: ["level", String.raw`\b[EF]\d{4} \d\d:`],
  "syslog, journald, pino": ["level", String.raw`^<[0-3]>|"PRIORITY":"[0-3]"|"level": ?[56]0\b`],
  "access logs": ["level", String.raw`HTTP/[\d.]+" 5\d\d `],

  "a warning in upper case": ["warning", String.raw`\bWARN(?:ING)?\b${NOT_EMPTY}`],
  "a warning in lower case": ["warning", String.raw`(?:^[^a-z]{8,40}|level\W{1,4}|\[)warn(?:ing)?\b`],
  "a warning by number": ["warning", String.raw`\bW\d{4} \d\d:|^<4>|"PRIORITY":"4"|"level": ?40\b`],

  "compilers, git, Go": ["words", String.raw`\b(?:[Ee]rror|[Ff]atal|panic)${NOT_EMPTY}: `],
  exceptions: ["words", String.raw`(?:\wError|Exception)\b${NOT_EMPTY}|^Traceback `],
  "systemd, clients": ["words", String.raw`\bFailed [a-z]|connection refused`],
};

function anySignOf(...meanings: Meaning[]): (line: string) => boolean {
  const signs = Object.values(SIGNS).filter(([meaning]) => meanings.includes(meaning));
  const pattern = new RegExp(signs.map(([, source]) => source).join("|"));
  return (line) => pattern.test(line.slice(0, MAX_LENGTH));
}

/** Whether a line has an error level, or reads like an error. */
export const isErrorLine = anySignOf("level", "words");

/** Whether a line was logged as an error or a warning. Its words do not count, as a status page may quote an error. */
export const hasBadLevel = anySignOf("level", "warning");
