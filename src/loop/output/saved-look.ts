import type { SessionState } from "../../chat/state.js";
import { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";
import type { Look } from "./look.js";
import { Scanner } from "./scan.js";
import type { Patterns } from "./stream-scanner.js";

/** A look as --state saves it, with its times on the wall clock. */
export interface SavedLook {
  text: string;
  /** It is absent from a look of an earlier version, whose `text` holds both streams. */
  stderr?: string;
  exitCode?: number;
  /** The hash of the whole output, if `text` is only its start. */
  hash?: string;
  from: number;
  to: number;
}

/** `origin` is the wall-clock time at which the look's clock was zero. */
export function saveLook({ output, from, to, isMerged }: Look, origin: number): SavedLook {
  const { lines, stderrLines, exitCode, isWhole, hash } = output;
  const textOf = (some: string[]) => (some.length > 0 ? `${some.join("\n")}\n` : "");
  const split = lines.length - stderrLines;
  return {
    text: textOf(lines.slice(0, split)),
    stderr: isMerged ? undefined : textOf(lines.slice(split)),
    exitCode,
    hash: isWhole ? undefined : hash,
    from: Math.round(origin + from),
    to: Math.round(origin + to),
  };
}

/** Rebuilds a look by scanning its saved text again, because the loop's patterns may have changed. */
export function restoreLook(
  saved: SavedLook,
  origin: number,
  command: string,
  patterns: Patterns,
  { settings, masker }: SessionState,
): Look {
  const scanner = new Scanner(command, patterns, new ShellDiagnostics(command, settings), masker);
  scanner.push(saved.text);
  if (saved.stderr) scanner.push(saved.stderr, "stderr");
  const snapshot = scanner.finish(saved.exitCode);
  const cut = saved.hash ? { hash: saved.hash, isWhole: false } : {};
  return {
    output: { ...snapshot, ...cut },
    from: saved.from - origin,
    to: saved.to - origin,
    isMerged: saved.stderr === undefined,
  };
}
