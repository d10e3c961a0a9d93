import type { LoopSpec } from "../../events/loop-config.js";
import { textOfPattern } from "../../system/text/pattern.js";
import { quote } from "../../system/text/words.js";
import { formatDuration } from "../../system/time/duration.js";
import { parseLoopArgs } from "./line.js";

/** Returns the arguments that `parseLoopArgs` would read as `spec`. */
export function formatLoopArgs(spec: LoopSpec): string {
  const { intervalMs, slowestMs, forMs, timeoutMs, budget, body } = spec;
  const dollars = (usd: number) => usd.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 20 });
  const options: Record<string, boolean | string | number | undefined | string[]> = {
    name: spec.name,
    cron: spec.cron,
    at: spec.at,
    count: spec.count,
    for: forMs && formatDuration(forMs),
    timeout: timeoutMs && formatDuration(timeoutMs),
    model: spec.model,
    context: spec.context,
    budget: budget && ("usd" in budget ? `${dollars(budget.usd)}usd` : `${BigInt(budget.tokens)}`),
    watch: spec.watch,
    follow: spec.follow,
    changes: spec.changes,
    "ignore-noise": spec.ignoreNoise,
    "ignore-drift": spec.ignoreDrift,
    ignore: spec.ignore.map(textOfPattern),
    until: spec.until && textOfPattern(spec.until),
    "until-ok": spec.untilOk,
    "until-true": spec.untilTrue,
    "fail-on": spec.failOn && textOfPattern(spec.failOn),
    confirm: spec.confirm,
    notify: spec.notify,
    "notify-if": spec.notifyIf,
    "keep-going": spec.keepGoing,
    bg: spec.background,
  };
  const words = Object.entries(options).flatMap(([name, given]) => {
    const values = [given].flat().filter(Boolean);
    return values.map((value) => (value === true ? `--${name}` : withValue(name, `${value}`)));
  });
  const interval = [intervalMs, slowestMs].flatMap((ms) => (ms ? formatDuration(ms) : [])).join("..");
  const head = [interval, ...words].filter(Boolean).join(" ");
  // After a line break, nothing is read as an option or a command.
  const bodies = [` ${body}`.trimEnd(), ` -- ${body}`, `\n${body}`, ` ${quote(body)}`];
  const forms = [
    ...bodies.map((rest) => head + rest),
    ...bodies.map((rest) => `${words.join(" ")}${rest} every ${interval}`),
  ];
  return forms.find((args) => readsAs(args, spec)) ?? `${head}\n${body}`;
}

function withValue(name: string, value: string): string {
  const separator = value.startsWith("-") ? "=" : " ";
  return `--${name}${separator}${quote(value)}`;
}

function readsAs(args: string, { body, isCommand }: LoopSpec): boolean {
  try {
    const read = parseLoopArgs(args);
    return read.body === body && read.isCommand === isCommand;
  } catch {
    return false;
  }
}
