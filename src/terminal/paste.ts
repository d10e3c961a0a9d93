import { plainText } from "../system/plain-text.js";

const LONGEST_SHOWN = 800;
const MARKER = /\[paste #(\d+): [\w ]+\]/g;

/** Keeps long pastes out of the line editor, behind a marker. */
export class Pastes {
  private readonly texts: string[] = [];

  /** What to put in the draft for a paste. */
  fold(pasted: string): string {
    const text = plainText(pasted).replace(/(?<!\n)\n+$/, "");
    const lines = text.split("\n").length;
    if (lines === 1 && text.length <= LONGEST_SHOWN) return text;
    return `[paste #${this.texts.push(text)}: ${lines > 1 ? `${lines} lines` : `${text.length} characters`}]`;
  }

  /**
   * Commands and options are read only from a message's first line. A paste that could supply one therefore
   * starts on a new line, so that nothing the user has not seen can run.
   */
  unfold(draft: string): string {
    const couldBeCommand = /^\s*(\/|\[paste #)/.test(draft);
    let guard = couldBeCommand ? "\n" : "";
    return draft.replace(MARKER, (marker, number) => {
      const text = this.texts[Number(number) - 1];
      if (text === undefined) return marker;
      const unfolded = guard + text;
      guard = "";
      return unfolded;
    });
  }

  /** A message from an earlier run, as a draft that unfolds to the same. */
  refold(message: string): string {
    if (!message.includes("\n")) return message;
    const end = /^\s*\/|^\n/.test(message) ? message.indexOf("\n") : -1;
    const rest = message.slice(end + 1);
    return `${message.slice(0, Math.max(0, end))}[paste #${this.texts.push(rest)}: ${rest.split("\n").length} lines]`;
  }
}
