import { defineTool, type Tool } from "../../chat/context.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { oneLine } from "../../system/text/plain-text.js";
import type { RunInput } from "./body.js";

// The tools for --until-true and --notify-if. The model gives its judgement by calling one, so no reply has to be
// parsed.

/** Returns the loop's own tools for one iteration. */
export function toolsFor(
  { untilTrue, notifyIf, confirm = 1 }: LoopConfig,
  input: RunInput,
  onDone: (reason: string) => void,
): Tool[] {
  let hasNotified = false;
  const done = defineTool<{ reason: string }>({
    name: "loop_done",
    description: "End this loop, because its condition is now true.",
    parameters: { reason: { type: "string" } },
    required: ["reason"],
    givesVerdict: true,
    async run(_ctx, { reason }) {
      onDone(oneLine(reason, 200));
      if (confirm > 1) return { content: "Noted. Give a brief answer.", summary: "noted" };
      return { content: "The loop will end. Give a brief last answer.", summary: "the loop will end" };
    },
  });
  const notify = defineTool<{ text: string; is_over?: boolean }>({
    name: "loop_notify",
    description: "Send the user a desktop notification, of one sentence.",
    parameters: {
      text: { type: "string" },
      ...(input.lastNotified && !input.isPart && { is_over: { type: "boolean" } }),
    },
    required: ["text"],
    givesVerdict: true,
    async run(_ctx, { text, is_over: isOver = false }) {
      if (!hasNotified) input.sendNotification(text, isOver);
      hasNotified = true;
      return { content: "The user has been notified. Give a brief answer.", summary: "notified" };
    },
  });
  return [...(untilTrue ? [done] : []), ...(notifyIf ? [notify] : [])];
}
