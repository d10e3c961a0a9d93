import { realpathSync } from "node:fs";
import { basename } from "node:path";
import type { Env } from "../folders.js";
import { findProgram } from "./find-program.js";

// Most programs hold their output back when it goes to a pipe. These are the means to make them write line by line.

interface LineBuffering {
  /** The path of `stdbuf`, if the shell is to be started by it. */
  stdbuf?: string;
  env: Env;
  /** Shell code to run before the line. */
  setUp: string;
}

/** mawk, which is `awk` on Debian and Ubuntu, also waits for a full buffer of input. */
const INTERACTIVE_MAWK = 'awk() { command awk -W interactive "$@"; }; ';

export function lineBufferingFor(line: string, env: Env): LineBuffering {
  const awk = findProgram("awk", env);
  const isMawk = awk !== undefined && basename(realpathSync(awk)) === "mawk";
  // An interactive mawk reads lines, whatever the record separator is.
  const setsSeparator = /\bRS\b/.test(line);
  return {
    stdbuf: process.platform === "darwin" ? undefined : findProgram("stdbuf", env),
    setUp: isMawk && !setsSeparator ? INTERACTIVE_MAWK : "",
    env: {
      // The C library of macOS reads this variable, and so needs no stdbuf.
      STDBUF1: "L",
      PYTHONUNBUFFERED: "1",
      PERL5OPT: `-Mvars;$|=1 ${env.PERL5OPT ?? ""}`,
      // A program that was built with AddressSanitizer would refuse to start behind the library that stdbuf preloads.
      ASAN_OPTIONS: `verify_asan_link_order=0:${env.ASAN_OPTIONS ?? ""}`,
    },
  };
}
