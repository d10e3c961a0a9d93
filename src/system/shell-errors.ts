const SHELL = String.raw`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?`;
const MISSING = new RegExp(
  `${SHELL}(.+?): (?:(?:command )?not found|Permission denied|No such file or directory)$`,
  "gm",
);
const SYNTAX_ERROR = new RegExp(`${SHELL}(?:syntax error|unexpected EOF|bad substitution)`, "im");

/** The shell's statuses for "not executable" and "not found". */
export const isMissingStatus = (exitCode: number | undefined): boolean => exitCode === 126 || exitCode === 127;

/** Why a command could not run, if so. A pipe hides the status of a missing first program, but not the shell's words. */
export function whyNotRun(command: string, exitCode: number | undefined, output: string) {
  if (exitCode && exitCode <= 2 && SYNTAX_ERROR.test(output.slice(0, 200))) return "syntax";
  const [program] = command.replace(/^\/run\s+/i, "").split(/[\s;|]/, 1);
  const lacksProgram = !command.includes("||") && [...output.matchAll(MISSING)].some(([, name]) => name === program);
  return isMissingStatus(exitCode) || lacksProgram ? "missing" : undefined;
}

/** Output without the shell's complaints about this command, which repeat its words. */
export const withoutComplaints = (command: string, output: string): string =>
  output.includes("sh: ") ? output.replace(MISSING, (line, name) => (command.includes(name) ? "" : line)) : output;
