import { DAY, type Reading, readingsOf } from "./readings.js";
import type { ParsedLine, Value } from "./values.js";

/** The least and the most time, in seconds, that can lie between what two looks saw. */
export interface Elapsed {
  least: number;
  most: number;
}

/** The last two words, and any `:` or `=`, before a value. Two blanks without one part the columns of a table. */
const LABEL = /(?<=((?:[\w-]{1,30} )?[\w-]{1,40})["']?(?: ?([:=])\s{0,20}|\t| ?\(?)["']?)/y;
const SETTING =
  /timeout|interval|limit|delay|period|deadline|threshold|retention|retry|backoff|grace|every|ttl|(?<![a-z])(max|min)/;
const AGE = /(?<![a-z])(up|age|seen|last)(?![a-z])|uptime|since|running|started|created|updated|elapsed/;
const TIMING = /time|took|duration|elapsed|latency|rtt|lookup|connect|ping|real|user|sys|total|(?<![a-z])in$/;
const COUNTDOWN = /expire|next|starts|eta$|remaining|left/;
// A log's line tells of one event, so with another time it is another event.
const BAD_EVENT = /^.{0,70}\b(ERROR|FATAL|CRIT(ICAL)?|PANIC|WARN(ING)?|error|fatal)\b/;

/** Whether two lines of one shape differ only as time and running again would make them. */
export function isNoise(old: ParsedLine, now: ParsedLine, elapsed: Elapsed, hasStoodStill: (id: string) => boolean) {
  return now.values.every((value, index) => {
    const before = old.values[index] as Value;
    if (before.text === value.text) return true;
    if (before.kind === "id" || value.kind === "id") return before.kind === value.kind && !hasStoodStill(before.text);
    if (value.kind === "clock" && value.at <= 1 && BAD_EVENT.test(now.line)) return false;
    return isTimeNoise(before, value, now.line, elapsed);
  });
}

function isTimeNoise(old: Value, now: Value, line: string, elapsed: Elapsed): boolean {
  LABEL.lastIndex = now.at;
  const [, words = "", equals] = LABEL.exec(line) ?? [];
  const label = words.replace(/(?<=[a-z])(?=[A-Z])/g, "_").toLowerCase();
  const after = line.substr(now.at + now.text.length + 1, 4);
  const isAgo = after.startsWith("ago") || after.startsWith("old");
  if (label && !isAgo && SETTING.test(equals ? label : label.slice(label.indexOf(" ") + 1))) return false;

  const isClock = now.kind === "clock";
  const isAge = isAgo || AGE.test(label);
  const [olds, nows] = [readingsOf(old, label), readingsOf(now, label)];
  const countsDown = after === "left" || after === "rema" || COUNTDOWN.test(label);
  for (const from of olds) {
    for (const to of nows) {
      // `cache: 1h` becoming `2h` could be an age that has ticked over, but nothing says so.
      if (equals && !isAge && !isClock && to.step > elapsed.most) continue;
      const hasWrapped = isClock && from.seconds < DAY && from.seconds - to.seconds > DAY / 2;
      if (hasAdvanced(from, hasWrapped ? { ...to, seconds: to.seconds + DAY } : to, elapsed)) return true;
      if (countsDown && hasAdvanced(to, from, elapsed)) return true;
    }
  }

  // What is left may be how long a run took. An age is never that, and is seldom given in parts of a second.
  const isPrecise = /[.,]\d|\d ?[nuµμm]s/.test(old.text + now.text);
  if (isAge && !(isPrecise && label.includes("elapsed"))) return false;
  const isStopwatch = !isClock || (/^00?:/.test(old.text) && /^00?:/.test(now.text));
  const isTiming = isStopwatch && (TIMING.test(label) || (isPrecise && !equals));
  const [from, to] = [(olds[0] as Reading).seconds, (nows[0] as Reading).seconds];
  return isTiming && !(to >= 10 * from && to - from > 1);
}

function hasAdvanced(from: Reading, to: Reading, { least, most }: Elapsed): boolean {
  const advance = to.seconds - from.seconds;
  const slack = 1 + most / 20;
  const [atMost, atLeast] = [advance + to.step + from.step / 2, advance - from.step - to.step / 2];
  // A whole step is all that rounding explains: 5m may become 6m at any moment, but not 7m.
  const hasJumped = from.step === to.step && advance - to.step > most + slack;
  return advance >= 0 && !hasJumped && atMost >= least - slack && atLeast <= most + slack;
}
