const SHELL = String.raw`^(?:\S*/)?(?:ba|da)?sh: (?:-c: )?(?:(?:line )?\d+: )?`;
const SHELLS_WORDS = `${SHELL}(.+?): (?:(?:command )?not found|Permission denied|No such file or directory)$`;
const WRAPPERS_WORDS = `^(?:timeout|nohup|env|nice|stdbuf|xargs): (?:failed to run command )?['‘]?(.+?)['’]?: No such file or directory$`;
const MISSING = new RegExp(`${SHELLS_WORDS}|${WRAPPERS_WORDS}`, "gm");
const BY_THE_SHELL = new RegExp(`${SHELL}(.*)`, "gm");
const SYNTAX_ERROR = new RegExp(`${SHELL}(?:syntax error|unexpected EOF|bad substitution)`, "im");
/** How any program says that what it was given is not there. */
const COMPLAINT =
  /no such file|not found|permission denied|is a directory|can(?:no|')t (?:open|cd|find|access|execute)|no rule to make|missing script/i;

/** The shell's statuses for "not executable" and "not found". */
export const isMissingStatus = (exitCode: number | undefined): boolean => exitCode === 126 || exitCode === 127;

/**
 * Why a command could not run, if so. One that said something of its own did run, whatever a script in it then lacked.
 * A pipe hides the status of a missing program, but not the shell's words.
 */
export function whyNotRun(command: string, exitCode: number | undefined, output: string) {
  const isAll = (holds: (line: string) => boolean) => output.split("\n").every((line) => !line.trim() || holds(line));
  if (exitCode && exitCode <= 2 && SYNTAX_ERROR.test(output) && isAll((line) => line.search(BY_THE_SHELL) === 0))
    return "syntax";
  const line = command.replace(/^\/run\s+/i, "");
  const names = [...output.matchAll(MISSING)].map(([, one, other]) => one ?? (other as string));
  const isMissing = isMissingStatus(exitCode)
    ? names.some((name) => line.includes(name)) || isAll((said) => /:.*:/.test(said) && COMPLAINT.test(said))
    : !line.includes("||") && names.some((name) => isNeeded(line, name));
  return isMissing ? "missing" : undefined;
}

/** It comes first, or its failure would pass for the answer: in a pipe, or a lone command's substitution or negation. */
const isNeeded = (line: string, name: string) =>
  line.startsWith(name) ||
  (!/[;\n]|&&/.test(line) && ["$(", "`", "! "].some((mark) => line.includes(mark + name))) ||
  line.split(/;|&&/).some((part) => part.includes(name) && part.includes("|"));

const wordsOf = (text: string) => text.split(/[\s;&|<>()'"`‘’:]+/).filter(Boolean);

/** What the shell said against a part of this command, or of a script in it, which may otherwise have run. */
export function shellsComplaint(command: string, exitCode: number | undefined, output: string): string | undefined {
  if (isMissingStatus(exitCode)) return output.split("\n").findLast((line) => COMPLAINT.test(line));
  const words = wordsOf(command);
  const isAboutIt = ([, said = ""]: string[]) => wordsOf(said).some((word) => words.includes(word));
  return [...output.matchAll(BY_THE_SHELL)].find(isAboutIt)?.[0];
}

/** Output without the shell's complaints about this command. */
export function withoutComplaints(command: string, output: string): string {
  if (!output.includes(": ")) return output;
  return output.replace(MISSING, (line, one, other) => (command.includes(one ?? other) ? "" : line));
}

/** If `line` is a complaint about something that the command names, the command's words for that. */
export function namesComplainedOf(command: string, line: string): string[] {
  if (!line.includes(": ") || !(COMPLAINT.test(line) || line.startsWith("tail: "))) return [];
  const [words, [speaker = "", ...said]] = [wordsOf(command), wordsOf(line)];
  // A plain word, such as what grep looks for, is a name only where the command's own program says so.
  const isOwn = words.includes(speaker) || line.search(BY_THE_SHELL) === 0;
  return words.filter(
    (word) =>
      (isOwn || /[./]/.test(word)) && said.some((name) => `/${name}`.endsWith(`/${word.replace(/^\.?\//, "")}`)),
  );
}
