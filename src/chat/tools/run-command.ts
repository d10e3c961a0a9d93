import { isCannotRunStatus } from "../../system/process/shell.js";
import { AbridgedText } from "../../system/text/abridge.js";
import { keepEveryRedraw } from "../../system/text/plain-text.js";
import { type Context, defineTool } from "../context.js";
import { approve } from "./approval.js";

const MAX_LIST_LENGTH = 1500;

/** Lists the allowed commands for the system prompt, so that the model prefers those that need no question. */
export function describeAllowed({ session, tools, ask }: Context): string {
  const { mode, rules } = session.approvals;
  const ofCommands = rules.filter(({ text }) => text !== "loop_start" && !/^read_file( |$)/.test(text));
  if (mode === "auto" || ofCommands.length === 0 || !tools.includes(runCommandTool)) return "";
  const lines = ofCommands.map(({ text, exact }) => `- ${text}${exact ? "" : " [ARGUMENTS]"}\n`).join("");
  const list = lines.slice(0, lines.lastIndexOf("\n", MAX_LIST_LENGTH) + 1);
  const others = ask && mode === "ask" ? "Any other needs the user's approval." : "Any other will be denied.";
  return (
    list && `You may run these commands without asking, one at a time and with no shell syntax added:\n${list}${others}`
  );
}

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
    const output = new AbridgedText();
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
      content: `${summary}\n${keepEveryRedraw(output.toString())}`,
      summary,
      couldNotRun: isCannotRunStatus(exitCode),
    };
  },
});
