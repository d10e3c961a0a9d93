import { defineTool, type Tool } from "../../chat/context.js";
import type { LoopContext } from "../base/context.js";
import { describeNow, describeStart, describeStatus } from "../report/for-model.js";
import type { Loops } from "../run/loops.js";
import { START_TOOL, type StartArgs } from "./start-args.js";

const MAX_ENDED_LISTED = 10;

/** The tools with which the model manages background loops. `root` is the session's own context. */
export const loopTools = (root: LoopContext, loops: Loops): Tool[] => [
  defineTool<StartArgs>({
    ...START_TOOL,
    async run(ctx, args) {
      const { planWithApproval } = await import("./start.js");
      const plan = await planWithApproval(ctx, args);
      const loop = await loops.startInBackground(root, plan);
      return { content: `Started: ${describeStart(loop)}`, summary: `started loop ${loop.id}` };
    },
  }),
  {
    name: "loop_list",
    description: "List the loops, also those that ended, and tell the time.",
    parameters: {},
    required: [],
    async run() {
      const listed = [...loops.live(), ...loops.ended().slice(-MAX_ENDED_LISTED)];
      const list = listed.map(describeStatus).join("\n") || "No loops.";
      return { content: `${list}\n${describeNow()}`, summary: `${loops.live().length} loop(s)` };
    },
  },
  defineTool<{ id?: number; name?: string }>({
    name: "loop_stop",
    description: "Stop a loop, by its id or its name.",
    parameters: { id: { type: "integer" }, name: { type: "string" } },
    required: [],
    async run(_ctx, args) {
      const { id } = loops.find(args.id ?? args.name ?? "");
      await loops.stop(id);
      return { content: `Loop ${id} has ended.`, summary: `stopped loop ${id}` };
    },
  }),
];
