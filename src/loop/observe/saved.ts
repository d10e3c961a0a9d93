import type { Settings } from "../../chat/settings.js";
import { ShellDiagnostics } from "./diagnostics/shell-diagnostics.js";
import type { Look } from "./look.js";
import { type Patterns, Scanner } from "./scan.js";

/** A look as --state keeps it. Its times are on the wall clock. */
export interface SavedLook {
  text: string;
  exitCode?: number;
  /** Of an output that is longer than `text`. */
  hash?: string;
  from: number;
  to: number;
}

/** `origin` is the time at which the look's clock stood at zero. */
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

/** It is scanned anew, since the loop's patterns may have changed. */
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
