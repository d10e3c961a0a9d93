import { checkModelName } from "../../chat/endpoint/model-name.js";
import type { Budget } from "../../events/facts.js";
import type { LoopSpec } from "../../events/loop-config.js";
import { messageOf, tagErrors, usageError } from "../../system/failure.js";
import { compilePattern } from "../../system/text/pattern.js";
import { plainText } from "../../system/text/plain-text.js";
import { didYouMean } from "../../system/text/suggest.js";
import { readWord } from "../../system/text/words.js";
import { parseDuration } from "../../system/time/duration.js";
import { takeDuration } from "./interval.js";
import { CONTEXTS, MAX_COUNT, MAX_NAME_LENGTH } from "./spec.js";

interface Option {
  /** Reads the option's value. It is absent for an option that takes none. */
  take?: typeof readWord;
  repeats?: true;
  set(value: string, spec: LoopSpec): Partial<LoopSpec>;
}

const OPTIONS = new Map<string, Option>(
  Object.entries<Option>({
    count: { take: readWord, set: (value) => ({ count: parseCount(value, "--count") }) },
    for: { take: takeDuration, set: (value) => ({ forMs: parseDuration(value, "--for") }) },
    cron: { take: readWord, set: (value) => ({ cron: checkCron(value) }) },
    at: { take: readWord, set: (at) => ({ at }) },
    bg: { set: () => ({ background: true }) },
    timeout: { take: takeDuration, set: (value) => ({ timeoutMs: parseDuration(value, "--timeout") }) },
    model: { take: readWord, set: (name) => ({ model: checkModelName(name) }) },
    context: { take: readWord, set: (value) => ({ context: parseContext(value) }) },
    budget: { take: takeBudget, set: (value) => ({ budget: parseBudget(value) }) },
    watch: {
      take: readWord,
      repeats: true,
      set: (command, { watch }) => ({ watch: added(watch, checkQuotes(command)) }),
    },
    follow: { take: readWord, set: (command) => ({ follow: checkFollowed(command) }) },
    changes: { set: () => ({ changes: true }) },
    ignore: {
      take: readWord,
      repeats: true,
      set: (value, { ignore }) => ({ ignore: added(ignore, parseRegex(value, "--ignore", "gm")) }),
    },
    "ignore-noise": { set: () => ({ ignoreNoise: true }) },
    "ignore-drift": { set: () => ({ ignoreDrift: true }) },
    until: { take: readWord, set: (value) => ({ until: parseRegex(value, "--until", "m") }) },
    "until-ok": { set: () => ({ untilOk: true }) },
    "until-true": { take: readWord, set: (untilTrue) => ({ untilTrue }) },
    "fail-on": { take: readWord, set: (value) => ({ failOn: parseRegex(value, "--fail-on", "m") }) },
    confirm: { take: readWord, set: (value) => ({ confirm: parseCount(value, "--confirm") }) },
    notify: { set: () => ({ notify: true }) },
    "notify-if": { take: readWord, set: (notifyIf) => ({ notifyIf }) },
    name: { take: readWord, set: (value) => ({ name: parseName(value) }) },
    "keep-going": { set: () => ({ keepGoing: true }) },
  }),
);

export const OPTION_NAMES = [...OPTIONS.keys()];
export const SWITCH_NAMES = OPTION_NAMES.filter((name) => !OPTIONS.get(name)?.take);
const NEAR_SYNONYMS = new Map(Object.entries({ n: "count", times: "count", limit: "count", background: "bg" }));

// Long dashes are accepted too, because a word processor turns two hyphens into one.
const OPTION = /^([-\u2010-\u2015−]{1,3})(?![-\u2010-\u2015−\d.])([^\s=]+)(=?)/;
export const END_OF_OPTIONS = /^([-\u2010-\u2012−]{2}|[\u2013-\u2015])(?=\s|$)/;

export const startsWithOption = (text: string): boolean => OPTION.test(text);

/** Applies the option at the front of `text` to `spec`, and returns the text after it. */
export function takeOption(text: string, spec: LoopSpec, seen: Set<string>): string {
  const [head = "", dashes = "", word = "", equals = ""] = OPTION.exec(text) ?? [];
  const typed = word.toLowerCase().replace(/[\u2010-\u2015]/g, "-");
  const name = typed === "max" ? "count" : typed;
  const option = dashes === "-" ? undefined : OPTIONS.get(name);
  if (!option) throw unknownOption(dashes + word, name);
  if (seen.has(name) && !option.repeats) throw usageError(`--${name} is given twice`);
  seen.add(name);

  const { value, rest } = takeValue(name, option, text.slice(head.length), equals === "=");
  const given = tagErrors(name, () => option.set(value, spec));
  Object.assign(spec, given);
  return rest;
}

function unknownOption(typed: string, name: string): Error {
  const near = OPTIONS.has(name) ? name : NEAR_SYNONYMS.get(name);
  const hint = near ? ` Did you mean --${near}?` : didYouMean(name, [...OPTION_NAMES, "max"], "--");
  return usageError(`unknown option "${typed}".${hint || " Put -- before a prompt that starts with a dash."}`);
}

function takeValue(name: string, { take }: Option, text: string, hasEquals: boolean) {
  const nothing = { value: "", rest: text };
  if (!take && hasEquals) throw usageError(`--${name} takes no value, got "${readWord(text).value}"`);
  if (!take) return nothing;

  const start = hasEquals ? text : text.replace(/^[^\S\n]+/, "");
  const isNextOption = !hasEquals && /^--(\p{L}|\s|$)/u.test(start);
  const taken = isNextOption ? nothing : take(start);
  // An empty --count is left to `parseCount`, whose error also names the allowed range.
  if (!taken.value.trim() && name !== "count") throw usageError(`--${name} needs a value`);
  return taken;
}

// Appends in place, because copying the list for each repeated option would take quadratic time.
function added<T>(list: T[], item: T): T[] {
  list.push(item);
  return list;
}

function parseCount(value: string, option: string): number {
  const count = /^\d+$/.test(value) ? Number(value) : 0;
  if (count >= 1 && count <= MAX_COUNT) return count;
  throw usageError(`${option} must be an integer between 1 and ${MAX_COUNT}, got "${value}"`);
}

function parseName(value: string): string {
  const name = plainText(value).replace(/\s+/g, " ").trim();
  if (!name) throw usageError("--name needs a value");
  if (name.length > MAX_NAME_LENGTH) throw usageError(`--name takes at most ${MAX_NAME_LENGTH} characters`);
  if (name.startsWith("~")) throw usageError("--name cannot start with ~, which mail would read as a command");
  return name;
}

function checkCron(value: string): string {
  if (/\s|^@/.test(value)) return value;
  throw usageError(`invalid --cron "${value}": quote the whole expression, like '0 9 * * 1-5'`);
}

// Refuses a command with an open quote. In `'echo 'a b' c'` the value ends early, and the rest would become the prompt.
export function checkQuotes(command: string): string {
  // Quotes nest inside a substitution, and only a shell can tell whether they pair up.
  if (/\$\(|`/.test(command)) return command;
  const outsideQuotes = command.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|\s#.*/gs, "");
  if (!/['"]/.test(outsideQuotes)) return command;
  throw usageError(`the command ${command} has an open quote; put "double quotes" inside 'single quotes'`);
}

export function checkFollowed(command: string): string {
  if (!/[^&\\]&\s*$/.test(command)) return checkQuotes(command);
  throw usageError(`the command ${command} would exit at once, and its jobs with it; end it with: & wait`);
}

function parseContext(value: string) {
  const context = CONTEXTS.find((name) => name === value.toLowerCase());
  if (!context) throw usageError(`--context must be chat, last or fresh, got "${value}"`);
  return context;
}

// `--budget 5 usd` must not become five tokens and a prompt that starts with "usd".
function takeBudget(text: string) {
  const { value, rest } = readWord(text);
  const unit = /^[ \t]+(k|usd|dollars?)(?=\s|$)/i.exec(rest)?.[0] ?? "";
  return { value: value + unit, rest: rest.slice(unit.length) };
}

function parseBudget(value: string): Budget {
  const [, dollar, digits = "", unit = ""] = /^(\$?)(\d*\.?\d+) *(k|m|usd|dollars?)?$/.exec(value.toLowerCase()) ?? [];
  const amount = Number(digits);
  const scale = { "": 1, k: 1e3, m: 1e6 }[unit];
  const isMoney = scale === undefined || (dollar && !unit);
  if (isMoney && amount > 0) return { usd: amount };
  const tokens = Math.round(amount * (scale ?? 0));
  if (!dollar && tokens > 0 && (unit || Number.isInteger(amount))) return { tokens };
  throw usageError(`invalid --budget "${value}": write tokens like 50k, or dollars like $0.50 or 0.50usd`);
}

export function parseRegex(source: string, option: string, flags: string): RegExp {
  try {
    return compilePattern(source, flags);
  } catch (error) {
    throw usageError(`invalid ${option} regex "${source}": ${messageOf(error).split(": ").at(-1)?.toLowerCase()}`);
  }
}
