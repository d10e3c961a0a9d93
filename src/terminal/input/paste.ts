import { plainText } from "../../system/text/plain-text.js";

const MAX_SHOWN_LENGTH = 800;
const PREVIEW_LINES = 5;
/** The line editor cannot hold a line break, so it shows this in its place. */
export const BREAK = "↵";
const MARKER = /\[paste #(\d+): [\w ]+\]/g;

export function markerLengthAt(draft: string, cursor: number, side: "before" | "after"): number {
  const touches = ({ 0: marker, index }: RegExpExecArray) => cursor === index + (side === "before" ? marker.length : 0);
  return [...draft.matchAll(MARKER)].find(touches)?.[0].length ?? 0;
}

/** Replaces long pastes with a marker in the line editor, and keeps their text. */
export class Pastes {
  private readonly texts: string[] = [];

  /** Returns what to put in the draft for a paste: its text if that is one short line, or else a marker. */
  fold(pasted: string): string {
    const text = plainText(pasted).replace(/(?<!\n)\n+$/, "");
    const lines = text.split("\n").length;
    if (lines === 1 && text.length <= MAX_SHOWN_LENGTH && !text.includes(BREAK)) return text;
    return this.markerFor(text, lines > 1 ? `${lines} lines` : `${text.length} characters`);
  }

  /**
   * Replaces the markers with their pastes. Commands and options are read only from a message's first line, so a paste
   * that could supply one starts on a new line, and nothing runs that the user has not seen.
   */
  unfold(shown: string, awaitsCommand: (typed: string) => boolean): string {
    const draft = shown.replaceAll(BREAK, "\n");
    let isFirst = true;
    return draft.replace(MARKER, (marker, number, at) => {
      const text = this.texts[Number(number) - 1];
      if (text === undefined) return marker;
      const needsGuard = isFirst && !text.startsWith("\n") && awaitsCommand(draft.slice(0, at));
      isFirst = false;
      return needsGuard ? `\n${text}` : text;
    });
  }

  /** Returns the first lines of each paste in a draft, to show what was sent. */
  preview(draft: string): string {
    const texts = [...draft.matchAll(MARKER)].flatMap(([, number]) => this.texts[Number(number) - 1] ?? []);
    const lines = texts.flatMap((text) =>
      text
        .replace(/^\n/, "")
        .split("\n", PREVIEW_LINES + 1)
        .map((line, index) => (index < PREVIEW_LINES ? line.slice(0, 200) : "…")),
    );
    return lines.map((line) => `│ ${plainText(line)}`).join("\n");
  }

  /** Turns a sent message back into a draft for the history. What the editor cannot show goes behind a marker. */
  refold(sent: string): string {
    const message = sent.replace(/^\n(?!\s*\/)/, "");
    const isPlainLine = !message.includes("\n") && !message.includes(BREAK);
    if (isPlainLine) return message;
    const start = shownStartOf(message);
    const rest = message.slice(start.length);
    const lines = rest.trim().split("\n").length;
    const marker = rest && this.markerFor(rest, `${lines} ${start.trim() ? "more lines" : "lines"}`);
    return start.replaceAll("\n", BREAK) + marker;
  }

  private markerFor(text: string, size: string): string {
    this.texts.push(text);
    return `[paste #${this.texts.length}: ${size}]`;
  }
}

/**
 * Returns the whole lines that fit in the editor. A command's first line is always included, as it cannot run from a
 * marker.
 */
function shownStartOf(message: string): string {
  const [fitting = ""] = message.slice(0, MAX_SHOWN_LENGTH).split(BREAK);
  if (fitting === message) return message;
  const command = /^[^\S\n]*\/.*/.exec(message)?.[0] ?? "";
  return message.slice(0, Math.max(command.length, fitting.lastIndexOf("\n")));
}
