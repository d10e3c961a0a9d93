import type { Key } from "node:readline";

const UNFINISHED = /^\x1b{1,2}\[[0-?]*[ -/]*$/;
const MAX_LENGTH = 64;
/** Enter with Shift, Alt or Ctrl, as xterm and kitty send it. */
const MODIFIED_ENTER = /^\x1b{1,2}\[(27;\d+;13~|13;\d+u)$/;

export const breaksLine = ({ name, meta, sequence = "" }: Key): boolean =>
  (meta === true && (name === "return" || name === "enter")) || MODIFIED_ENTER.test(sequence);

/** Joins an escape sequence that readline has split because it does not know it. Its rest would be typed as text. */
export class SequenceJoiner {
  private start = "";

  /** Returns the key, or undefined while its sequence goes on. */
  join(key: Key): Key | undefined {
    const { sequence = "" } = key;
    const continues = this.start !== "" && /^[ -~]$/.test(sequence);
    const whole = continues ? this.start + sequence : sequence;
    this.start = UNFINISHED.test(whole) && whole.length < MAX_LENGTH ? whole : "";
    if (this.start) return undefined;
    return continues ? { sequence: whole } : key;
  }
}
