import { existsSync } from "node:fs";
import { showMessage, showNotice } from "../../chat/context.js";
import type { Outcome } from "../../events/events.js";
import { isByUser } from "../../loop/base/reasons.js";
import type { Loop } from "../../loop/core/loop.js";
import { parseLoopArgs } from "../../loop/parse/line.js";
import { usageError } from "../../system/failure.js";
import { replaceFile } from "../../system/replace-file.js";
import { escapeInvisible } from "../../system/text/plain-text.js";
import type { CommandContext } from "../command.js";
import { argsOf, isComment, lineOf, loopsIn, orRefuse, readLinesOf, realPathOf } from "./file.js";

const HEADER = "# loopchat loops. Start them with: /loop load FILE";

/** Writes the live loops to a file, whose other lines stay unless their loop was stopped. */
export function saveLoops(ctx: CommandContext, file: string): Outcome {
  const { wording, redact, masker } = ctx.session;
  const live = ctx.loops.live();
  const savable = live.filter(({ plan }) => plan.schedule.pace.kind !== "launcher");
  if (savable.length === 0) throw usageError("there are no loops to save, other than any of launchers");
  const path = orRefuse("save to", file, () => realPathOf(ctx, file));
  const old = orRefuse("save to", file, () => readOwnFile(path));
  const oldAsSaved = new Set(old.map(asSaved));
  // A secret that the user has written into the file stays, or saving would break its line.
  const toSave = (line: string) => (oldAsSaved.has(line) ? redact(line) : masker.maskHeld(line));
  const fresh = savable.map(({ plan }) => toSave(lineOf(plan.spec)));

  const known = loopsIn(ctx, path);
  const isStillThere = (line: string) =>
    live.some((loop) => loop === known.get(line)) || fresh.includes(redact(asSaved(line)));
  const absent = old.filter((line) => !isComment(line) && !isStillThere(line));
  const kept = absent.filter((line) => !wasStopped(known.get(line)));
  const comments = old.length > 0 ? old.filter(isComment) : [HEADER];
  const text = redact(`${[...comments, ...kept, ...fresh].join("\n")}\n`);
  // A new file is private, because commands can hold secrets.
  const mode = existsSync(path) ? undefined : 0o600;
  orRefuse("save to", file, () => replaceFile(path, text, mode));
  for (const [index, loop] of savable.entries()) known.set(fresh[index] as string, loop);

  const warn = (text: string) => showNotice(ctx, "warning", text);
  for (const line of absent) if (!kept.includes(line)) warn(`stopped, and so no longer in ${file}: ${line}`);
  for (const loop of live) {
    const line = lineOf(loop.plan.spec);
    if (!savable.includes(loop)) warn(`loop ${loop.id} is a launcher's, and was not saved`);
    else if (toSave(line) !== line) warn(`loop ${loop.id} holds a secret, which was masked; write its $VARIABLE there`);
    for (const rule of loop.plan.spec.allow ?? [])
      warn(`a rule of loop ${loop.id} was not saved; before loading it, type: /allow ${escapeInvisible(rule)}`);
  }
  return showMessage(ctx, wording.saved(kept.length + fresh.length, file));
}

const wasStopped = (loop: Loop | undefined) => loop?.ending !== undefined && isByUser(loop.ending);

/** Returns a line in the form that `lineOf` would write it. */
function asSaved(line: string): string {
  try {
    return lineOf(parseLoopArgs(argsOf(line) ?? ""));
  } catch {
    return line;
  }
}

/** Returns the non-blank lines of a file of loops. It throws for any other file, so that none is overwritten. */
function readOwnFile(path: string): string[] {
  const lines = existsSync(path) ? readLinesOf(path).filter((line) => line.trim()) : [];
  const isLoop = (line: string) => argsOf(line) !== undefined;
  const isOurs = lines.length === 0 || lines[0] === HEADER || lines.some(isLoop);
  if (isOurs && lines.every((line) => isComment(line) || isLoop(line))) return lines;
  throw new Error("it exists and is not a file of loops");
}
