import { MaskedOutput } from "../../system/masking/masked-output.js";
import { isCannotRunStatus } from "../../system/process/shell.js";
import { keepEveryRedraw } from "../../system/text/plain-text.js";
import { defineTool } from "../context.js";
import { approve } from "./approval.js";

export const runCommandTool = defineTool<{ command: string }>({
  name: "run_command",
  description: "Run a shell command; get its output and exit status. Prefer one plain command, without pipes.",
  parameters: { command: { type: "string" } },
  required: ["command"],
  async run(ctx, args) {
    const command = args.command.trim();
    // The answer `a` allows only this exact command, because one more flag can make `git branch` delete.
    const rule = { text: command, exact: true };
    await approve(ctx, { heading: ctx.session.wording.wants.run, subject: command, command, rule });
    const output = new MaskedOutput(ctx.session.masker);
    const options = { signal: ctx.signal, onOutput: (text: string) => output.push(text), keepJobs: !ctx.isLooped };
    const run = () => ctx.session.children.run({ script: command }, options);
    const exitCode = await (ctx.aroundCommand ? ctx.aroundCommand(run) : run());
    const summary = `exit status ${exitCode}`;
    const text = keepEveryRedraw(output.toString());
    const lastLine = text.trimEnd().split("\n").at(-1) ?? "";
    return {
      content: `${summary}\n${text}`,
      summary,
      exitCode,
      error: isCannotRunStatus(exitCode) ? lastLine : undefined,
    };
  },
});
