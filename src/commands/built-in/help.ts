import { readFileSync } from "node:fs";
import { showMessage } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import { joined } from "../../messages/joined.js";
import { packagePath } from "../../package-files.js";
import { usageError } from "../../system/failure.js";
import { didYouMean } from "../../system/text/suggest.js";
import { decodeText } from "../../system/text/text-file.js";
import { type Command, type CommandContext, namesOf } from "../command.js";

/** Each `## NAME` section of HELP.md is a topic. */
export function helpTopics(): Map<string, string> {
  const [, ...sections] = decodeText(readFileSync(packagePath("HELP.md"))).split(/^(?=## )/m);
  return new Map(sections.map((section) => [section.slice(3, section.indexOf("\n")).trim(), section.trim()]));
}

export function cmdHelp(ctx: CommandContext, args: string): Outcome {
  const topics = helpTopics();
  const commands = ctx.commands.all();
  const w = ctx.session.wording;
  const describe = (command: Command) => describeCommand(command, w.commands);
  const topicList = w.topics([...topics.keys()].join(", "));
  if (!args) {
    const lines = [`## ${w.commandsTitle}`, "", ...commands.map(describe), "", w.anyOtherLine, "", topicList];
    return showMessage(ctx, lines.join("\n"), "markdown");
  }
  const name = args.trim().replace(/^\//, "").toLowerCase();
  const command = commands.find((candidate) => namesOf(candidate).includes(name));
  const topic = topics.get(name) ?? (command && topics.get(command.name));
  // A user's own command may have the same name as a topic, and then both are shown.
  const isOwn = command && (command.summary !== undefined || !topic);
  const page = joined([isOwn && describe(command), topic], "\n\n");
  if (!page) throw usageError(`no help on "${args}".${didYouMean(name, [...topics.keys()])}\n${topicList}`);
  return showMessage(ctx, page, "markdown");
}

function describeCommand(command: Command, summaries: Record<string, string>): string {
  const names = namesOf(command).map((name) => `/${name}`);
  return `- \`${[...names, command.usage].join(" ").trim()}\`: ${command.summary ?? summaries[command.name]}`;
}
