import type { Outcome } from "../events/events.js";
import type { BodyKind } from "../events/loop-config.js";
import type { LineOptions, LoopContext } from "../loop/context.js";
import type { Launchers } from "../loop/launch/registry.js";
import type { Loops } from "../loop/loops.js";
import { usageError } from "../system/failure.js";

export interface Command {
  name: string;
  aliases?: string[];
  /** The arguments, as /help shows them. */
  usage: string;
  /** A built-in's is in the session's wording. */
  summary?: string;
  /** What it does when looped. Absent if it cannot be. */
  looped?: BodyKind;
  /** In place of refusing them, where `usage` names none. */
  ignoresArguments?: true;
  /** Throws on bad arguments, so that a loop is refused before it starts. */
  check?(args: string): unknown;
  /** Candidates for the word after `words`. */
  complete?(ctx: CommandContext, words: string[]): string[];
  run(ctx: CommandContext, args: string, options?: LineOptions): Outcome | Promise<Outcome>;
}

export interface CommandContext extends LoopContext {
  loops: Loops;
  launchers: Launchers;
  commands: {
    all(): Command[];
    /** Throws a usage error, with a suggestion, for an unknown name. */
    find(name: string): Command;
  };
  openPanel(): Promise<string>;
  /** Asks the REPL to leave after this line. */
  exit(): void;
}

export const namesOf = ({ name, aliases = [] }: Command): string[] => [name, ...aliases];

export function refuseArguments({ name, usage, ignoresArguments }: Command, args: string): void {
  if (args && !usage && !ignoresArguments) throw usageError(`/${name} takes no arguments, got "${args}"`);
}
