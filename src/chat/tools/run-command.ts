import { isMissingStatus } from "../../system/process/shell.js";
import { ClippedText } from "../../system/text/clip.js";
import { everyDrawing } from "../../system/text/plain-text.js";
import { defineTool } from "../context.js";
import { approve } from "./approval.js";
import { ruleFor } from "./rules.js";

export const runCommandTool = defineTool<{ command: string }>({
  name: "run_command",
  description: "Run a shell command; get its output and exit status. Prefer one plain command, without pipes.",
  parameters: { command: { type: "string" } },
  required: ["command"],
  async run(ctx, args) {
    const command = args.command.trim();
    await approve(ctx, { wish: ctx.session.wording.wants.run, subject: command, command, rule: ruleFor(command) });
    const output = new ClippedText();
    const exitCode = await ctx.session.children.run(
      { script: command },
      {
        signal: ctx.signal,
        onOutput: (text) => output.push(text),
        keepJobs: !ctx.isLooped,
      },
    );
    const summary = `exit status ${exitCode}`;
    return {
      content: `${summary}\n${everyDrawing(output.toString())}`,
      summary,
      couldNotRun: isMissingStatus(exitCode),
    };
  },
});
