import { basename } from "node:path";
import { type Call, isNegated } from "../../../system/process/calls.js";

// The one meaning of "failed", for a command and for the stages of a pipe.

/** One command of a pipeline, and its exit status. */
export interface Stage {
  call: Call;
  status: number;
  /** The programs of the later stages. */
  readers: string[];
}

/** What a line has written to stderr. Its commands share that stream, so nothing here belongs to one of them. */
export interface Stderr {
  isWritten: boolean;
  namesBrokenPipe: boolean;
}

const SIGPIPE_STATUS = 141;
const CURL_WRITE_ERROR_STATUS = 23;
/** xargs exits with these if a command has exited non-zero, and if a signal has killed one. */
const XARGS_STATUS = { nonZero: 123, killed: 125 };
/** Python, Node and others ignore SIGPIPE, and report the error of their write instead. */
export const BROKEN_PIPE = /broken ?pipe|\bEPIPE\b/i;

/** These programs can stop reading before their input ends. */
const EARLY_READERS = ["head", "grep", "egrep", "fgrep", "rg", "sed", "awk", "read", "cmp"];

/** These programs answer a question by their exit status. */
const TESTS = ["grep", "egrep", "fgrep", "rg", "pgrep", "test", "[", "[[", "cmp", "diff"];
/** These do so when they are given -e. */
const TESTS_ON_REQUEST = ["jq", "yq"];

/**
 * Whether a command that has exited has failed. A 1 with nothing on stderr is the answer "no", as from grep, test and
 * diff. A command that a signal has killed has a status above 128.
 */
export const isFailure = (status: number, { isWritten }: Pick<Stderr, "isWritten">): boolean =>
  status > 1 || (status === 1 && isWritten);

/** A test says "no" with a 1, whatever the other commands have written to stderr. */
export function hasStageFailed({ call, status }: Stage, stderr: Stderr): boolean {
  if (isTest(call) && isUnderXargs(call) && status === XARGS_STATUS.nonZero) return stderr.isWritten;
  const isNo = status === 1 && isTest(call);
  return isFailure(status, stderr) && !isNo;
}

/** Returns the stages whose non-zero status the pipe hides, unless a test at its end has said "yes" to their output. */
export function hiddenStagesOf(pipeline: Stage[], stderr: Stderr): Stage[] {
  const [first] = pipeline;
  const last = pipeline.at(-1);
  const isJudged = last !== undefined && last.status === 0 && isTest(last.call) && !onlyDropsLines(last.call);
  // A negated pipe is meant to fail.
  if (!first || isJudged || isNegated(first.call)) return [];
  return pipeline.slice(0, -1).filter((stage) => stage.status !== 0 && !hasLostReader(stage, stderr));
}

/** Whether a stage has ended only because its reader, such as `head`, has had enough. */
export function hasLostReader({ call, status, readers }: Stage, { namesBrokenPipe }: Stderr): boolean {
  const isCurlsReport = basename(call.program) === "curl" && status === CURL_WRITE_ERROR_STATUS;
  const isXargsReport = isUnderXargs(call) && status === XARGS_STATUS.killed;
  // A broken pipe can also be a connection that has dropped, so such a report needs a reader that could explain it.
  const hasEarlyReader = readers.some((program) => EARLY_READERS.includes(basename(program)));
  return status === SIGPIPE_STATUS || (hasEarlyReader && (isCurlsReport || isXargsReport || namesBrokenPipe));
}

export function isTest({ program, words }: Call): boolean {
  const name = basename(program === "command" ? (words[1] ?? "") : program);
  const setsStatus = hasFlag(words, "e") || words.includes("--exit-status");
  return TESTS.includes(name) || (TESTS_ON_REQUEST.includes(name) && setsStatus);
}

/** `grep -v` passes on an error message like any other line, and has judged nothing. */
const onlyDropsLines = ({ words }: Call) => hasFlag(words, "v") && !hasFlag(words, "q");

const hasFlag = (words: string[], letter: string) =>
  words.some((word) => /^-[a-z]+$/i.test(word) && word.includes(letter));

const isUnderXargs = ({ words }: Call) => words.includes("xargs");
