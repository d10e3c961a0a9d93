import { done } from "../../chat/context.js";
import { scanCommand, showOutput } from "../observe/command.js";
import type { Tests } from "../observe/conditions.js";
import { Remarks } from "../observe/evidence/remarks.js";
import { conditionOn } from "../observe/scan.js";
import type { Body } from "./body.js";

/** A looped command that prints every time. Output that is held back for a block must be capped. */
export function commandBody(line: string, tests: Tests, { isStreamed }: { isStreamed: boolean }): Body {
  const remarks = new Remarks(tests);
  return {
    callsModel: false,
    async run(outer) {
      const ctx = remarks.withoutRepeat(outer);
      const output = await scanCommand(ctx, line, tests, { isStreamed, asDisplayed: ctx.session.asDisplayed });
      if (!isStreamed) await showOutput(ctx, output, output.excerpt);
      remarks.onLooped(ctx, output);
      const outcome = { status: "done", text: output.excerpt, exitCode: output.exitCode } as const;
      return { outcome, condition: conditionOn([output], tests) };
    },
  };
}

/** Prints the news, with no model. */
export const showBody: Body = {
  callsModel: false,
  async run(ctx, { news }) {
    const outcome = await news.show?.(ctx);
    return { outcome: outcome ?? done(), showsNews: true };
  },
};
