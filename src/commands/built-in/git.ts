import type { Context } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import type { LineOptions } from "../../loop/base/context.js";
import { FailureWithUsage, usageError } from "../../system/failure.js";
import type { Program } from "../../system/process/children.js";
import { GIT_WRITES_OR_RUNS } from "../../system/process/git.js";
import { checkCommandLength } from "../../system/process/shell.js";
import { didYouMean } from "../../system/text/suggest.js";
import { quote, splitWords } from "../../system/text/words.js";
import { runProgram } from "./run.js";

export const GIT_SUBCOMMANDS = ["status", "diff", "log", "show", "blame"];
// Polling must not take index.lock, which would break the user's own commit. `git diff` needs the second option for
// that.
const WITHOUT_LOCKS = ["--no-optional-locks", "-c", "diff.autoRefreshIndex=false", "-c", "core.fsmonitor=false"];

export function gitProgram(args: string): Program {
  checkCommandLength(args);
  const [subcommand = "", ...rest] = splitWords(args);
  if (!GIT_SUBCOMMANDS.includes(subcommand)) {
    const hint = didYouMean(subcommand, GIT_SUBCOMMANDS, "/git ") || " Use /run git for the rest.";
    const problem = subcommand ? `/git is read-only and has no "${subcommand}".${hint}` : "no subcommand";
    throw new FailureWithUsage(problem, `/git ${GIT_SUBCOMMANDS.join("|")} [ARGS]`);
  }
  const refused = rest.find((arg) => GIT_WRITES_OR_RUNS.test(arg));
  if (refused) throw usageError(`/git is read-only, and "${refused}" writes a file or runs a program; use /run git`);
  const noExternalDiff = subcommand === "diff" ? ["--no-ext-diff"] : [];
  return { file: "git", args: ["--no-pager", ...WITHOUT_LOCKS, subcommand, ...noExternalDiff, ...rest] };
}

export const cmdGit = (ctx: Context, args: string, options?: LineOptions): Promise<Outcome> =>
  runProgram(ctx, `git ${splitWords(args).map(quote).join(" ")}`, gitProgram(args), options);
