import { callsIn } from "./calls.js";

// The shell code that runs before a looped line, and makes the shell report on it. Reports arrive on descriptor 3.
// Scripts use that one too, so it is moved: to 57 in bash, and to 9, the highest that there is, in sh.

/** One pipe for both streams keeps their order the same from run to run. */
export const MERGE_STDERR = "exec 2>&1";

const NOT_FOUND_HANDLER = String.raw`command_not_found_handle() {
  printf 'missing %s\n' "$1" >&57
  printf '%s: line %s: %s: command not found\n' "$0" "$BASH_LINENO" "$1" >&2
  return 127
}`;
const END_REPORT = `trap 'printf "end %s : %s\\n" "\${PIPESTATUS[*]}" "$BASH_COMMAND" >&57' EXIT`;

/**
 * An old bash that has an EXIT trap exits with 0 after a failed `exec`, and after a fatal error under `set -e`, such as an
 * unset variable. This matches the built-ins that can lead to either.
 */
const MAY_LOSE_STATUS = /(?<![^\s;&|({])(?:set|shopt|exec|source|eval|\.)\s/;
const PROGRAM_NAME = /^[A-Za-z_][\w.+-]*$/;
const LOOKS_UP_PROGRAMS = ["command", "type", "hash"];
const MAX_STAND_INS = 100;

/** The set-up asks for the version itself, which saves a process. macOS has bash 3.2. */
export function bashSetUp(line: string): string {
  return [
    `unset LOOPCHAT_SETUP; ${MERGE_STDERR} 57>&3 3>&-; echo parsed >&57`,
    `case $BASH_VERSION in [23].*) ${standInsFor(line, 57)};; *) ${NOT_FOUND_HANDLER};; esac`,
    endReportFor(line),
  ].join("\n");
}

export const shSetUp = (line: string): string => `${MERGE_STDERR} 9>&3 3>&-; echo parsed >&9; ${standInsFor(line, 9)}`;

function endReportFor(line: string): string {
  // Only a line with `|` or `||` gets the trap, because a trap stops bash from replacing itself with the last program.
  if (!line.includes("|")) return "";
  return MAY_LOSE_STATUS.test(line) ? `case $BASH_VERSION in [234].*) ;; *) ${END_REPORT};; esac` : END_REPORT;
}

/**
 * Returns one line of code for a shell that has no handler for missing programs. Each program of `line` that is not
 * found gets a function in its name, which reports it only if it is run, and if PATH has not come to have it by then.
 */
function standInsFor(line: string, descriptor: number): string {
  const tryProgram = `command "$@" || { set -- $? "$1"; [ "$1" != 127 ] || echo "missing $2" >&${descriptor}; return "$1"; }`;
  // dash refuses a function with a dash in its name, so there such a program is reported at once.
  const standIn = `command eval "$1() { loopchat_try $1 \\"\\$@\\"; }" 2>/dev/null || echo "missing $1" >&${descriptor}`;
  return [
    `loopchat_try() { ${tryProgram}; }`,
    `loopchat_check() { command -v "$1" >/dev/null || ${standIn}; }`,
    ...programsIn(line).map((name) => `loopchat_check ${name}`),
  ].join("; ");
}

/** A program that the line looks up itself is left out, because `command -v` would find its stand-in. */
function programsIn(line: string): string[] {
  const calls = callsIn(line);
  const lookedUp = new Set(calls.flatMap(({ program, words }) => (LOOKS_UP_PROGRAMS.includes(program) ? words : [])));
  // The words before a program include its wrappers, such as `timeout`.
  const named = calls.flatMap(({ program, words }) => words.slice(0, words.indexOf(program) + 1));
  const names = new Set(named.filter((word) => PROGRAM_NAME.test(word) && !lookedUp.has(word)));
  return [...names].slice(0, MAX_STAND_INS);
}
