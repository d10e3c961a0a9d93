import { defineTool, type Tool } from "../../chat/context.js";
import { approve } from "../../chat/tools/approval.js";
import type { LoopSpec } from "../../events/loop-config.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDuration, SECOND } from "../../system/time/duration.js";
import type { LoopContext } from "../context.js";
import type { Loop } from "../loop.js";
import type { Loops } from "../loops.js";
import { formatLoopArgs } from "../parse/format.js";
import { checkFollowed, checkQuotes, parseRegex } from "../parse/options.js";
import { commandsOf, DEFAULT_COUNT, loopSpec, MAX_COUNT } from "../parse/spec.js";
import { planLoop } from "../plan.js";
import { infoOf } from "../report/info.js";

const MIN_SECONDS = 30;
const DEFAULT_SECONDS = 300;
const MAX_SECONDS = 3600;

interface StartArgs {
  prompt: string;
  watch?: string;
  follow?: string;
  ignore?: "noise" | "drift" | "nothing";
  until?: string;
  fail_on?: string;
  notify?: boolean;
  interval_seconds?: number;
  cron?: string;
  at?: string;
  count?: number;
}

/** The tools with which the model manages background loops. `root` is the session's own context. */
export const loopTools = (root: LoopContext, loops: Loops): Tool[] => [
  defineTool<StartArgs>({
    name: "loop_start",
    description:
      "Check something in the background. Prefer watch or follow: the prompt then runs only on a change, and waiting is free.",
    parameters: {
      prompt: { type: "string" },
      watch: { type: "string", description: "command to poll" },
      follow: { type: "string", description: "command that streams, like tail -F" },
      ignore: {
        type: "string",
        enum: ["noise", "drift", "nothing"],
        description: "noise (default): ages; drift: also moving numbers",
      },
      until: { type: "string", description: "regex on the output; ends the loop" },
      fail_on: { type: "string", description: "regex; fails it" },
      notify: { type: "boolean", description: "notify of news and of the end" },
      interval_seconds: { type: "integer", minimum: MIN_SECONDS, maximum: MAX_SECONDS },
      cron: { type: "string", description: "instead of an interval" },
      at: { type: "string", description: "first run, like 3pm; with no interval, the only one" },
      count: { type: "integer", minimum: 1, maximum: MAX_COUNT },
    },
    required: ["prompt"],
    async run(ctx, args) {
      const spec = specOf(args);
      spec.line = `/loop ${formatLoopArgs(spec)}`;
      const plan = await planLoop(ctx, spec, "model");
      if (plan.schedule.minGapMs < MIN_SECONDS * SECOND) {
        throw new Error(`the cron must leave ${MIN_SECONDS}s between runs`);
      }
      await approve(ctx, {
        heading: ctx.session.wording.wantsLoop,
        subject: spec.line,
        command: "loop_start",
        rule: { text: "loop_start", exact: false },
        alsoRuns: commandsOf(spec),
      });
      ctx.signal.throwIfAborted();
      const loop = await loops.startInBackground(root, plan);
      return { content: `Started: ${forModel(loop)}`, summary: `started loop ${loop.id}` };
    },
  }),
  {
    name: "loop_list",
    description: "List the loops.",
    parameters: {},
    required: [],
    run: async () => ({
      content: loops.live().map(forModel).join("\n") || "No loops.",
      summary: `${loops.live().length} loop(s)`,
    }),
  },
  defineTool<{ id: number }>({
    name: "loop_stop",
    description: "Stop a loop.",
    parameters: { id: { type: "integer" } },
    required: ["id"],
    async run(_ctx, { id }) {
      await loops.stop(id);
      return { content: `Loop ${id} has ended.`, summary: `stopped loop ${id}` };
    },
  }),
];

/** Builds the spec that the same loop would have if it were typed, except that its prompt is never a command. */
function specOf(args: StartArgs): LoopSpec {
  const { watch, follow, ignore = "noise", until, fail_on: failOn } = args;
  const looks = Boolean(watch || follow);
  return loopSpec({
    ...timingOf(args, looks),
    body: args.prompt.trim(),
    background: true,
    watch: watch ? [checkQuotes(watch.trim())] : [],
    follow: follow && checkFollowed(follow.trim()),
    ignoreNoise: looks && ignore === "noise",
    ignoreDrift: looks && ignore === "drift",
    until: until ? parseRegex(until, "until", "m") : undefined,
    failOn: failOn ? parseRegex(failOn, "fail_on", "m") : undefined,
    notify: Boolean(args.notify),
  });
}

function timingOf({ interval_seconds: seconds, cron, at, count }: StartArgs, looks: boolean): Partial<LoopSpec> {
  if (cron && seconds) throw new Error("give interval_seconds or cron, not both");
  if (at && !seconds && !cron) return { at, count };
  const defaultSeconds = looks ? MIN_SECONDS : DEFAULT_SECONDS;
  const intervalMs = cron ? undefined : (seconds ?? defaultSeconds) * SECOND;
  return { intervalMs, cron, at, count: count ?? (looks ? undefined : DEFAULT_COUNT) };
}

/** Describes a loop for the model. The text is fixed, so that it does not depend on the user's language. */
function forModel(loop: Loop): string {
  const { id, state, count, ran, failed, skipped, nextAt, prompt } = infoOf(loop);
  const { cron, intervalMs } = loop.plan.config;
  const schedule = cron ?? (intervalMs && formatDuration(intervalMs));
  const facts = { schedule, count, ran, failed, unchanged: skipped, nextAt, prompt: oneLine(prompt, 200) };
  return `#${id} ${state} ${JSON.stringify(facts)}`;
}
