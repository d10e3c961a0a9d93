import { defineTool, type Tool } from "../chat/context.js";
import { approve } from "../chat/tools/approval.js";
import { describePace } from "../messages/loop.js";
import { oneLine } from "../system/text/plain-text.js";
import { formatDuration, SECOND } from "../system/time/duration.js";
import type { LoopContext } from "./context.js";
import type { Loop } from "./loop.js";
import type { Loops } from "./loops.js";
import { formatLoopArgs } from "./parse/format.js";
import { DEFAULT_COUNT, loopSpec, MOST_ITERATIONS } from "./parse/spec.js";
import { planLoop } from "./plan.js";
import { infoOf } from "./report/info.js";

const LEAST_SECONDS = 30;
const DEFAULT_SECONDS = 300;
const MOST_SECONDS = 3600;

/** The tools with which the model manages background loops. `root` is the session's own context. */
export const loopTools = (root: LoopContext, loops: Loops): Tool[] => [
  defineTool<{ prompt: string; interval_seconds?: number; cron?: string; count?: number }>({
    name: "loop_start",
    description: "Repeat a prompt in the background, when the user asks for a recurring check.",
    parameters: {
      prompt: { type: "string" },
      interval_seconds: {
        type: "integer",
        minimum: LEAST_SECONDS,
        maximum: MOST_SECONDS,
        description: `default ${DEFAULT_SECONDS}`,
      },
      cron: { type: "string", description: "instead of an interval" },
      count: { type: "integer", minimum: 1, maximum: MOST_ITERATIONS, description: `default ${DEFAULT_COUNT}` },
    },
    required: ["prompt"],
    async run(ctx, { prompt, interval_seconds: seconds, cron, count = DEFAULT_COUNT }) {
      if (cron && seconds) throw new Error("give interval_seconds or cron, not both");
      const intervalMs = cron ? undefined : (seconds ?? DEFAULT_SECONDS) * SECOND;
      const spec = loopSpec({ body: prompt.trim(), intervalMs, cron, count, background: true });
      spec.line = `/loop ${formatLoopArgs(spec)}`;
      const plan = await planLoop(ctx, spec, "model");
      const { gapMs, pace } = plan.schedule;
      if (gapMs < LEAST_SECONDS * SECOND) throw new Error(`the cron must leave ${LEAST_SECONDS}s between runs`);
      await approve(ctx, {
        wish: ctx.session.wording.wantsLoop(describePace(ctx.session.wording, pace), count),
        subject: spec.body,
        command: "loop_start",
        rule: { text: "loop_start", exact: false },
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

/** What the model is told stays the same, however the user's messages are worded. */
function forModel(loop: Loop): string {
  const { id, state, count, ran, failed, skipped, nextAt, prompt } = infoOf(loop);
  const { cron, intervalMs } = loop.plan.terms;
  const schedule = cron ?? (intervalMs && formatDuration(intervalMs));
  const facts = { schedule, count, ran, failed, unchanged: skipped, nextAt, prompt: oneLine(prompt, 200) };
  return `#${id} ${state} ${JSON.stringify(facts)}`;
}
