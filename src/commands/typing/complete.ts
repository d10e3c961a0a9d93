import { parseHead } from "../../loop/parse/line.js";
import { SUBCOMMANDS } from "../../loop/parse/missing-interval.js";
import { OPTION_NAMES } from "../../loop/parse/options.js";
import { CONTEXTS } from "../../loop/parse/spec.js";
import { commandOf } from "../../system/text/words.js";
import { type CommandContext, namesOf } from "../command.js";

/** Returns what readline needs for Tab: the candidates, and the unfinished word that they would replace. */
export function complete(ctx: CommandContext, line: string): [string[], string] {
  const words = line.trimStart().split(/\s+/);
  const unfinished = words.pop() ?? "";
  const matches = candidates(ctx, words).filter((candidate) => candidate.startsWith(unfinished));
  return [matches.length === 1 ? [`${matches[0]} `] : matches, unfinished];
}

function candidates(ctx: CommandContext, [first, ...rest]: string[]): string[] {
  const commands = ctx.commands.all();
  if (first === undefined) return commands.flatMap(namesOf).map((name) => `/${name}`);
  const name = commandOf(first)?.name ?? "";
  return commands.find((command) => namesOf(command).includes(name))?.complete?.(ctx, rest) ?? [];
}

export function completeLoops(ctx: CommandContext, [action, ...rest]: string[]): string[] {
  if (action === undefined) return [...SUBCOMMANDS, "launch", "web"];
  if (rest.length > 0 || action === "save" || action === "load" || action === "web") return [];
  if (action === "launch") return ctx.launchers.list().map(({ id }) => id);
  return ctx.loops.live().flatMap(({ id, plan }) => [`${id}`, plan.config.name ?? []].flat());
}

export function completeLoop(ctx: CommandContext, words: string[]): string[] {
  const options = OPTION_NAMES.map((name) => `--${name}`);
  if (words.length === 0) return [...SUBCOMMANDS, ...options];
  if (SUBCOMMANDS.some((name) => name === words[0])) return completeLoops(ctx, words);
  if (words.at(-1) === "--model") return ctx.session.endpoint.server?.listed?.map(({ id }) => id) ?? [];
  if (words.at(-1) === "--context") return [...CONTEXTS];
  try {
    const { body } = parseHead(words.join(" "));
    if (body) return candidates(ctx, body.split(" "));
    const loopable = ctx.commands.all().filter(({ looped }) => looped);
    return [...options, ...loopable.map(({ name }) => `/${name}`)];
  } catch {
    return [];
  }
}
