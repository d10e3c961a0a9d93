import type { LoopSpec } from "../../events/loop-config.js";
import { formatLoopArgs } from "../../loop/parse/format.js";
import { endsInInterval } from "../../loop/parse/interval.js";
import { parseHead } from "../../loop/parse/line.js";
import { leadingMoment } from "../../loop/parse/moment.js";
import { DAY } from "../../system/time/duration.js";

const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const REPEATED = /^(?:daily|every (day|morning|evening|weekday|(?:sun|mon|tues|wednes|thurs|fri|satur)day)) /i;

/** Returns the /loop line that would run a prompt at the time with which the prompt starts. */
export function lineWithTime(spec: LoopSpec, args: string): string | undefined {
  const [phrase = "", day = ""] = REPEATED.exec(spec.body) ?? [];
  const text = spec.body.slice(phrase.length);
  const found = leadingMoment(text);
  const body = text.slice(found?.words.length).replace(/^[\s,:]+/, "");
  const namesTime = found && (found.hasHour || /^(in|tomorrow|tonight)\b/i.test(found.words));
  if (!found || !namesTime || !body) return undefined;

  // A leading `every day` has already been parsed as an interval of one day.
  if ((phrase || spec.intervalMs === DAY) && found.hasHour) {
    const cron = `${found.date.getMinutes()} ${found.date.getHours()} * * ${weekdaysOf(day.toLowerCase())}`;
    return `/loop ${formatLoopArgs({ ...spec, body, cron, intervalMs: undefined })}`;
  }
  const hasInterval = parseHead(args).spec.intervalMs !== undefined || endsInInterval(args);
  const once = hasInterval ? {} : { intervalMs: undefined, count: undefined, forMs: undefined };
  return `/loop ${formatLoopArgs({ ...spec, ...once, body, at: found.words.replace(/^(at|on) /i, "") })}`;
}

function weekdaysOf(day: string): string {
  if (day === "weekday") return "1-5";
  const number = DAYS.indexOf(day.slice(0, 3));
  return number < 0 ? "*" : `${number}`;
}
