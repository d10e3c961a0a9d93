import { plainText } from "../../system/text/plain-text.js";

const MAX_SHOWN_LENGTH = 800;
const PREVIEW_LINES = 5;
/** The line editor cannot hold a line break, so a recalled message shows this in its place. */
const BREAK = "↵";
const MARKER = /\[paste #(\d+): [\w ]+\]/g;

export function markerLengthAt(draft: string, cursor: number, side: "before" | "after"): number {
  const touches = ({ 0: marker, index }: RegExpExecArray) => cursor === index + (side === "before" ? marker.length : 0);
  return [...draft.matchAll(MARKER)].find(touches)?.[0].length ?? 0;
}

/** Keeps long pastes out of the line editor, behind a marker. */
export class Pastes {
  private readonly texts: string[] = [];

  /** What to put in the draft for a paste. */
  fold(pasted: string): string {
    const text = plainText(pasted).replace(/(?<!\n)\n+$/, "");
    const lines = text.split("\n").length;
    if (lines === 1 && text.length <= MAX_SHOWN_LENGTH && !text.includes(BREAK)) return text;
    return this.markerFor(text, lines > 1 ? `${lines} lines` : `${text.length} characters`);
  }

  /**
   * Commands and options are read only from a message's first line. A paste that could supply one therefore
   * starts on a new line, so that nothing the user has not seen can run.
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

  /** The start of each paste in a draft, to show what was sent. */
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

  /** A message as a draft that unfolds to the same: its own text, as many lines of it as the editor can show. */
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

/** Whole lines. A command's own line always shows, since a marker could not stand for it. */
function shownStartOf(message: string): string {
  const [fitting = ""] = message.slice(0, MAX_SHOWN_LENGTH).split(BREAK);
  if (fitting === message) return message;
  const command = /^[^\S\n]*\/.*/.exec(message)?.[0] ?? "";
  return message.slice(0, Math.max(command.length, fitting.lastIndexOf("\n")));
}
