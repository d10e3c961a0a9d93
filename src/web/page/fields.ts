import type { LoopSpec } from "../../events/loop-config.js";
import { formatLoopArgs } from "../../loop/parse/format.js";
import { leadingInterval } from "../../loop/parse/interval.js";
import { BACKGROUND_INTERVAL_MS } from "../../loop/parse/line.js";
import { takeOption } from "../../loop/parse/options.js";
import { loopSpec } from "../../loop/parse/spec.js";
import { tagErrors, usageError } from "../../system/failure.js";
import { commandOf, quote } from "../../system/text/words.js";

// The form's fields, and the /loop line that they make.

export const BLANK = {
  interval: "1m",
  body: "",
  source: "watch",
  command: "",
  stop: "until",
  condition: "",
  confirm: "",
  name: "",
  noise: "",
  drift: "",
  notify: "",
  keepGoing: "",
};
export type Values = typeof BLANK;
export type Field = keyof Values;

/**
 * Maps each part of a /loop line to its fields. An error is shown at the first, and a change in any of them clears it.
 */
const FIELDS: Record<string, Field[]> = {
  interval: ["interval"],
  floor: ["interval", "body"],
  body: ["body", "command"],
  watch: ["command", "source"],
  follow: ["command", "source", "interval"],
  "ignore-noise": ["noise", "command"],
  "ignore-drift": ["drift", "command", "source"],
  until: ["condition", "stop"],
  "fail-on": ["condition", "stop"],
  "until-true": ["condition", "stop", "body"],
  confirm: ["confirm", "command", "source", "condition"],
  name: ["name"],
};

export const fieldsAbout = (part = ""): Field[] => FIELDS[part] ?? [];

/**
 * Builds the /loop arguments. Each field is parsed alone, so that none can be mistaken for another, and the first wrong
 * one throws.
 */
export function argsOf(values: Values): string {
  const body = values.body.trim();
  const spec = loopSpec({
    ...tagErrors("interval", () => readInterval(values.interval.trim())),
    body,
    isCommand: commandOf(body) !== undefined,
    background: true,
    ignoreNoise: Boolean(values.noise),
    ignoreDrift: Boolean(values.drift),
    notify: Boolean(values.notify),
    keepGoing: Boolean(values.keepGoing),
  });
  const setOption = (name: string, value: string) => {
    if (value.trim()) takeOption(`--${name}=${quote(value)}`, spec, new Set());
  };
  setOption(values.source, values.command);
  setOption(values.stop, values.condition);
  setOption("confirm", values.confirm.trim());
  setOption("name", values.name);
  return formatLoopArgs(spec);
}

function readInterval(text: string): Partial<LoopSpec> {
  if (!text) return { intervalMs: BACKGROUND_INTERVAL_MS };
  const interval = leadingInterval(text);
  if (!interval || interval.rest) throw usageError(`invalid interval "${text}": write one like 30s, 5m or 30s..10m`);
  return { intervalMs: interval.ms, slowestMs: interval.slowestMs };
}
