import { expandPatternsIn, wordsIn } from "../../system/process/arguments.js";
import { GIT_WRITES_OR_RUNS, runsGit } from "../../system/process/git.js";
import { type CommandPlace, secretFileAmong } from "./named-secrets.js";

/** Whether a rule covers the arguments that `command` adds to it. Whoever allowed `cat` did not mean `cat .env`. */
export async function mayAddArguments(rule: string, command: string, place: CommandPlace): Promise<boolean> {
  const words = wordsIn(command);
  const matches = await expandPatternsIn(command, place.children).catch(() => undefined);
  if (!matches) return false;
  const added = [...words.slice(wordsIn(rule).length), ...matches];
  if (runsGit(words) && added.some((word) => GIT_WRITES_OR_RUNS.test(word))) return false;
  return secretFileAmong(added, place.settings) === undefined;
}
