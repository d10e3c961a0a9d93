import { defineTool, type Tool } from "../chat/context.js";
import { approve } from "../chat/tools/approval.js";
import { SECOND } from "../system/duration.js";
import type { LoopContext } from "./context.js";
import { addLoop, scheduleFor, startLoop, stopLoop } from "./control.js";
import { DEFAULT_COUNT, loopSpec, MOST_ITERATIONS } from "./parse/spec.js";
import { planLoop } from "./plan.js";
import { describeLoops } from "./status.js";
import { describePlan } from "./wording.js";

const [LEAST_SECONDS, DEFAULT_SECONDS, MOST_SECONDS] = [30, 300, 3600];

/** The tools with which the model manages background loops. `root` is the session's own context. */
export const loopTools = (root: LoopContext): Tool[] => [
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
      const schedule = await scheduleFor(spec);
      if (schedule.gapMs < LEAST_SECONDS * SECOND)
        throw new Error(`the cron must leave ${LEAST_SECONDS}s between runs`);
      const plan = planLoop(ctx, spec, "model", schedule);
      await approve(ctx, {
        action: `start a background loop, ${schedule.label}, up to ${count} time(s)`,
        subject: spec.body,
        command: "loop_start",
        rule: { text: "loop_start", exact: false },
      });
      ctx.signal.throwIfAborted();
      const loop = addLoop(root, plan, schedule);
      await startLoop(loop, ctx.signal);
      return { content: describePlan(loop), summary: `started loop ${loop.id}` };
    },
  }),
  {
    name: "loop_list",
    description: "List the loops.",
    parameters: {},
    required: [],
    run: async () => ({ content: describeLoops(root.loops.live()), summary: `${root.loops.live().length} loop(s)` }),
  },
  defineTool<{ id: number }>({
    name: "loop_stop",
    description: "Stop a loop.",
    parameters: { id: { type: "integer" } },
    required: ["id"],
    async run(_ctx, { id }) {
      await stopLoop(root.loops.find(id));
      return { content: `Loop ${id} has ended.`, summary: `stopped loop ${id}` };
    },
  }),
];
