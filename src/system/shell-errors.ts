const SHELL = String.raw`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?`;
const SHELLS_WORDS = `${SHELL}(.+?): (?:(?:command )?not found|Permission denied|No such file or directory)$`;
const WRAPPERS_WORDS = `^(?:timeout|nohup|env|nice|stdbuf|xargs): (?:failed to run command )?['‘]?(.+?)['’]?: No such file or directory$`;
const MISSING = new RegExp(`${SHELLS_WORDS}|${WRAPPERS_WORDS}`, "gm");
const SYNTAX_ERROR = new RegExp(`${SHELL}(?:syntax error|unexpected EOF|bad substitution)`, "im");

/** The shell's statuses for "not executable" and "not found". */
export const isMissingStatus = (exitCode: number | undefined): boolean => exitCode === 126 || exitCode === 127;

/** Why a command could not run, if so. A pipe hides the status of a missing program, but not the shell's words. */
export function whyNotRun(command: string, exitCode: number | undefined, output: string) {
  if (exitCode && exitCode <= 2 && SYNTAX_ERROR.test(output.slice(0, 200))) return "syntax";
  const line = command.replace(/^\/run\s+/i, "");
  const isNeeded = (name: string) =>
    line.startsWith(name) || line.split(/;|&&/).some((part) => part.includes(name) && part.includes("|"));
  const lacksProgram =
    !line.includes("||") && [...output.matchAll(MISSING)].some(([, one, other]) => isNeeded(one ?? (other as string)));
  return isMissingStatus(exitCode) || lacksProgram ? "missing" : undefined;
}

/** Output without the complaints about this command, by the shell or by tail, which repeat its words. */
export function withoutComplaints(command: string, output: string): string {
  if (!output.includes(": ")) return output;
  const rest = output.replace(MISSING, (line, one, other) => (command.includes(one ?? other) ? "" : line));
  return /\btail\s.*-[fF]/.test(command) ? rest.replace(/^tail: .*/gm, "") : rest;
}
