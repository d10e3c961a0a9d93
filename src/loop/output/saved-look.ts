import type { Settings } from "../../chat/settings.js";
import { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";
import type { Look } from "./look.js";
import { type Patterns, Scanner } from "./scan.js";

/** A look as --state saves it, with its times on the wall clock. */
export interface SavedLook {
  text: string;
  exitCode?: number;
  /** The hash of the whole output, if `text` is only its start. */
  hash?: string;
  from: number;
  to: number;
}

/** `origin` is the wall-clock time at which the look's clock was zero. */
export function saveLook({ output, from, to }: Look, origin: number): SavedLook {
  const { lines, exitCode, isWhole, hash } = output;
  const text = lines.length > 0 ? `${lines.join("\n")}\n` : "";
  return {
    text,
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
  settings: Settings,
): Look {
  const scanner = new Scanner(command, patterns, new ShellDiagnostics(command, settings));
  scanner.push(saved.text);
  const snapshot = scanner.finish(saved.exitCode);
  const cut = saved.hash ? { hash: saved.hash, isWhole: false } : {};
  return { output: { ...snapshot, ...cut }, from: saved.from - origin, to: saved.to - origin };
}
