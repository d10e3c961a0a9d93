import { type Call, callsIn, pipelinesOf } from "./calls.js";

// The shell code that runs before a looped line, and makes the shell report on it. Reports arrive on descriptor 3.
// Scripts use that one too, so it is moved: to 57 in bash, and to 9, the highest that there is, in sh.

/** One pipe for both streams keeps their order. */
export const MERGE_STDERR = "exec 2>&1";

const NOT_FOUND_HANDLER = String.raw`command_not_found_handle() {
  printf 'missing %s\n' "$1" >&57
  printf '%s: line %s: %s: command not found\n' "$0" "$BASH_LINENO" "$1" >&2
  return 127
}`;
/**
 * The shell function that reports takes a kind, a command and statuses. A report is one write, because a stage of a pipe
 * may be reporting a missing program at the same moment.
 */
const REPORT = `loopchat_report() { local IFS=' '; printf '%s %s : %s\\n' "$1" "\${*:3}" "$2" >&57; }`;
const END_REPORT = `${REPORT}; trap 'loopchat_report end "$BASH_COMMAND" "\${PIPESTATUS[@]}"' EXIT`;
/** A long shell loop would be many times slower if each of its commands were reported. */
const MAX_STEPS = 1000;
/**
 * Before bash 5, a trap may overwrite PIPESTATUS. The trap's last argument keeps `$_` as it was, and its stderr is
 * dropped for the sake of `set -x`.
 */
const STEP_REPORTS = `case $BASH_VERSION in [234].*) ;; *)
  ${REPORT}
  loopchat_step() { loopchat_report step "\${1//$'\\n'/ }" "\${@:2:$#-2}"; ((++loopchat_steps < ${MAX_STEPS})); }
  loopchat_steps=0
  trap '{ loopchat_step "$BASH_COMMAND" "\${PIPESTATUS[@]}" "$_" || trap - DEBUG; } 2>/dev/null' DEBUG;; esac`;

/** A name goes into the set-up unquoted, so it may hold no shell syntax. */
const PROGRAM_NAME = /^[A-Za-z_./][\w.+/-]*$/;
const RUNS_OTHER_CODE = ["exec", "eval", "source", "."];
const LOOKS_UP_PROGRAMS = ["command", "type", "hash"];
const MAX_STAND_INS = 100;

/** The set-up asks for the version itself, which saves a process. macOS has bash 3.2. */
export function bashSetUp(line: string, isCheck: boolean): string {
  const calls = callsIn(line);
  return [
    `unset LOOPCHAT_SETUP; ${redirectionFor(isCheck)} 57>&3 3>&-; echo parsed >&57`,
    `case $BASH_VERSION in [23].*) ${standInsFor(programsIn(calls), 57)};; *) ${NOT_FOUND_HANDLER};; esac`,
    endReportFor(line, calls),
    isCheck && pipelinesOf(calls).filter(({ length }) => length > 0).length > 1 ? STEP_REPORTS : "",
  ].join("\n");
}

/**
 * An alias holds only from the next line on. Without one, the set-up takes no line, so that errors name the
 * right one.
 */
export function shSetUp(line: string, isCheck: boolean): string {
  const programs = programsIn(callsIn(line));
  const mayNeedAlias = programs.some((name) => /\W/.test(name));
  return `${redirectionFor(isCheck)} 9>&3 3>&-; ${standInsFor(programs, 9)}${mayNeedAlias ? "\n" : "; "}echo parsed >&9`;
}

const redirectionFor = (isCheck: boolean) => (isCheck ? "exec" : MERGE_STDERR);

function endReportFor(line: string, calls: Call[]): string {
  // Only a line with `|` or `||` gets the trap, because a trap stops bash from replacing itself with the last program.
  if (!line.includes("|")) return "";
  return calls.some(mayLoseStatus) ? `case $BASH_VERSION in [234].*) ;; *) ${END_REPORT};; esac` : END_REPORT;
}

/**
 * An old bash that has an EXIT trap exits with 0 after a failed `exec`, and after a fatal error under `set -e`, such as an
 * unset variable.
 */
function mayLoseStatus({ program, words }: Call): boolean {
  const setsErrexit = words.includes("set") && words.some((word) => /^-\w*e/.test(word));
  return setsErrexit || words.includes("errexit") || RUNS_OTHER_CODE.includes(program);
}

/**
 * Returns one line of code for a shell that has no handler for missing programs. Each of `programs` that is not
 * found gets a function in its name, which reports it only if it is run, and if it is still missing by then.
 */
function standInsFor(programs: string[], descriptor: number): string {
  const report = `[ "$1" != 127 ] || echo "missing $2" >&${descriptor}`;
  // dash refuses a function with a dash or a slash in its name, but takes an alias.
  const standIn = String.raw`command eval "$1() { loopchat_try $1 \"\$@\"; }" || alias "$1=loopchat_try $1"`;
  return [
    // Under `set -e`, bash 3.2 exits if `command` fails, and gives a missing path the status 1. So this uses neither.
    `loopchat_try() { (set +e; unset -f "$1"; "$@") || { set -- $? "$1"; ${report}; return "$1"; }; }`,
    `loopchat_check() { command -v "$1" || ${standIn}; } >/dev/null 2>&1`,
    ...programs.map((name) => `loopchat_check ${name}`),
  ].join("; ");
}

/** A program that the line looks up itself is left out, because `command -v` would find its stand-in. */
function programsIn(calls: Call[]): string[] {
  const lookedUp = new Set(calls.flatMap(({ program, words }) => (LOOKS_UP_PROGRAMS.includes(program) ? words : [])));
  // The words before a program include its wrappers, such as `timeout`.
  const named = calls.flatMap(({ program, words }) => words.slice(0, words.indexOf(program) + 1));
  const names = new Set(named.filter((word) => PROGRAM_NAME.test(word) && !lookedUp.has(word)));
  return [...names].slice(0, MAX_STAND_INS);
}
