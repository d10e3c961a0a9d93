import type { Outcome } from "../events/events.js";
import type { BodyKind } from "../events/loop-config.js";
import type { LineOptions, LoopContext } from "../loop/base/context.js";
import type { Launchers } from "../loop/launch/registry.js";
import type { Loops } from "../loop/run/loops.js";
import { usageError } from "../system/failure.js";

export interface Command {
  name: string;
  aliases?: string[];
  /** The arguments, as /help shows them. */
  usage: string;
  /** The summary of a user's command. A built-in's summary is in the session's wording. */
  summary?: string;
  /** What kind of body the command is in a loop. It is absent if the command cannot be looped. */
  looped?: BodyKind;
  /** Set if arguments are ignored rather than refused, though `usage` names none. */
  ignoresArguments?: true;
  /** Throws on bad arguments, so that a loop is refused before it starts. */
  check?(args: string): unknown;
  /** Returns the Tab completions for the word after `words`. */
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
