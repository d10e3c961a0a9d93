import type { ToolShape } from "../../chat/tools/tool.js";
import { MAX_COUNT } from "../parse/spec.js";

export const MIN_SECONDS = 30;
const MAX_SECONDS = 3600;

export interface StartArgs {
  prompt: string;
  watch?: string;
  follow?: string;
  ignore?: "noise" | "drift" | "nothing";
  until?: string;
  until_true?: string;
  fail_on?: string;
  notify?: boolean;
  notify_if?: string;
  confirm?: number;
  interval_seconds?: number;
  cron?: string;
  at?: string;
  for?: string;
  count?: number;
  allow?: string[];
}

/** All that the model knows of loops. It goes with every request of a chat, which has to start under 4 KB. */
export const START_TOOL: ToolShape = {
  name: "loop_start",
  description:
    "Watch, repeat or remind in the background, for at most 100 model runs. The first run is now, unless at or cron is given. Prefer watch or follow: the prompt then runs on the first look and on each change, and waiting is free. Each call needs the user's approval, so do not try a command first. Give notify or notify_if, or the user is never alerted.",
  parameters: {
    prompt: {
      type: "string",
      description: "for a model that sees the output but not this chat; ask what it shows, never assume the outcome",
    },
    watch: {
      type: "string",
      description:
        "command to poll. A limit is a shell test, so that only crossing it is a change: [ $(cmd) -le 9 ] && echo ok || echo over or failed",
    },
    follow: { type: "string", description: "command that streams, like tail -n 0 -F" },
    ignore: {
      type: "string",
      enum: ["noise", "drift", "nothing"],
      description:
        "changes to ignore. noise (default): clocks, ages, timings; drift: also moving numbers, unless they cross one in the prompt",
    },
    until: {
      type: "string",
      description: "regex on the output that ends it; only for wording that you have seen, else until_true",
    },
    until_true: { type: "string", description: "ends it when the model finds this true; cover failure too" },
    fail_on: { type: "string", description: "regex that fails it" },
    notify: { type: "boolean", description: "notify of every change, and of the end" },
    notify_if: { type: "string", description: "notify only if the model finds this true, and of the end" },
    confirm: { type: "integer", description: "act only on what lasts this many polls", minimum: 1, maximum: MAX_COUNT },
    interval_seconds: {
      type: "integer",
      description: "default: 30 with watch or follow, else 300",
      minimum: MIN_SECONDS,
      maximum: MAX_SECONDS,
    },
    cron: { type: "string", description: "in local time, instead of an interval" },
    at: { type: "string", description: "first run, in local time: 3pm, in 2 minutes; with no interval, the only one" },
    for: {
      type: "string",
      description: "how long: 12h, until 7am, at most 30d. Default: 8h with watch or follow, else 10 runs",
    },
    count: { type: "integer", minimum: 1, maximum: MAX_COUNT },
    allow: {
      type: "array",
      items: { type: "string" },
      description: "commands that the prompt needs, by their first words, like git log; any other is denied",
    },
  },
  required: ["prompt"],
};
