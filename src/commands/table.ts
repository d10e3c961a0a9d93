import { done } from "../chat/context.js";
import { APPROVAL_MODES, type Settings } from "../chat/settings.js";
import type { Wording } from "../messages/en.js";
import { usageError } from "../system/failure.js";
import { didYouMean } from "../system/text/suggest.js";
import { cmdAllow, cmdApproval } from "./built-in/approval.js";
import { cmdGit, GIT_SUBCOMMANDS, gitProgram } from "./built-in/git.js";
import { cmdHelp, helpTopics } from "./built-in/help.js";
import { cmdRecord } from "./built-in/record.js";
import { cmdRun, shellProgram } from "./built-in/run.js";
import { cmdClear, cmdModel, cmdStatus } from "./built-in/session.js";
import { type Command, type CommandContext, namesOf } from "./command.js";
import { commandFiles } from "./files/files.js";
import { cmdLoops, routeLoop } from "./loops/route.js";
import { completeLoop, completeLoops } from "./typing/complete.js";

const firstWord = (choices: (ctx: CommandContext) => readonly string[]) => (ctx: CommandContext, words: string[]) =>
  words.length === 0 ? [...choices(ctx)] : [];

/** The table of built-in commands, which dispatch, /help and Tab completion all use. */
export const BUILT_INS: (Command & { name: keyof Wording["commands"] })[] = [
  {
    name: "loop",
    usage: "INTERVAL [--count N] PROMPT|/COMMAND",
    complete: completeLoop,
    run: routeLoop,
  },
  {
    name: "loops",
    usage: "[status|stop|pause|resume|run|launch|web] [ID]",
    complete: completeLoops,
    run: cmdLoops,
  },
  {
    name: "git",
    usage: `${GIT_SUBCOMMANDS.join("|")} [ARGS]`,
    looped: "program",
    check: gitProgram,
    complete: firstWord(() => GIT_SUBCOMMANDS),
    run: cmdGit,
  },
  {
    name: "run",
    usage: "COMMAND",
    looped: "program",
    check: shellProgram,
    run: cmdRun,
  },
  {
    name: "model",
    usage: "[NAME]",
    looped: "builtin",
    complete: firstWord((ctx) => ctx.session.endpoint.server?.listed?.map(({ id }) => id) ?? []),
    run: cmdModel,
  },
  { name: "status", usage: "", looped: "builtin", run: cmdStatus },
  { name: "clear", usage: "", looped: "builtin", run: cmdClear },
  {
    name: "record",
    usage: "[FILE|stop]",
    looped: "builtin",
    complete: firstWord(() => ["stop"]),
    run: cmdRecord,
  },
  {
    name: "approval",
    usage: "[ask|auto|deny]",
    looped: "builtin",
    complete: firstWord(() => APPROVAL_MODES),
    run: cmdApproval,
  },
  { name: "allow", usage: "[RULE]", looped: "builtin", run: cmdAllow },
  {
    name: "help",
    usage: "[TOPIC]",
    looped: "builtin",
    complete: firstWord(() => [...helpTopics().keys()]),
    run: cmdHelp,
  },
  {
    name: "exit",
    aliases: ["quit", "bye"],
    usage: "",
    ignoresArguments: true,
    run(ctx) {
      ctx.exit();
      return done();
    },
  },
];

/**
 * Combines the built-ins with the command files. Files are listed anew each time, and cannot take a built-in's name.
 */
export function commandTable(settings: Settings): CommandContext["commands"] {
  const builtIn = (name: string) => BUILT_INS.find((command) => namesOf(command).includes(name));
  const warned = new Set<string>();
  const all = () => [...BUILT_INS, ...commandFiles(settings, warned).filter(({ name }) => !builtIn(name))];
  return {
    all,
    find(name) {
      const command = builtIn(name) ?? all().find((candidate) => candidate.name === name);
      if (command) return command;
      throw usageError(`unknown command "/${name}".${didYouMean(name, all().flatMap(namesOf), "/")} /help lists them.`);
    },
  };
}
