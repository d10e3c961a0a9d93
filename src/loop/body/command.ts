import { done } from "../../chat/context.js";
import { scanCommand, showOutput } from "../output/command.js";
import type { ConditionOptions } from "../output/conditions.js";
import { CommandWarnings } from "../output/diagnostics/command-warnings.js";
import { conditionOn } from "../output/scan.js";
import type { Body } from "./body.js";

/**
 * A body that runs a slash command and prints its output. Output that is not streamed is printed afterwards, shortened.
 */
export function commandBody(line: string, conditions: ConditionOptions, { isStreamed }: { isStreamed: boolean }): Body {
  const warnings = new CommandWarnings(conditions);
  return {
    callsModel: false,
    async run(outer) {
      const ctx = warnings.withoutRepeat(outer);
      const output = await scanCommand(ctx, line, conditions, { isStreamed, asDisplayed: ctx.session.asDisplayed });
      if (!isStreamed) await showOutput(ctx, output, output.excerpt);
      warnings.onLooped(ctx, output);
      const outcome = { status: "done", text: output.excerpt, exitCode: output.exitCode } as const;
      return { outcome, condition: conditionOn([output], conditions) };
    },
  };
}

/** A body that only prints the news, and calls no model. */
export const showBody: Body = {
  callsModel: false,
  async run(ctx, { news }) {
    const outcome = await news.show?.(ctx);
    return { outcome: outcome ?? done(), showsNews: true };
  },
};
