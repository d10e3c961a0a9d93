import { widthOf, withoutStyles } from "./width.js";

const CJK = "\u2e80-\u2fff\u3000-\u9fff\uf900-\ufaff\uff00-\uffef";
const PIECES = new RegExp(`\\x1b\\[\\d+m|\\n| +|\`+|[${CJK}]|[^\\x1b\\n \`${CJK}]+`, "g");
const IS_CJK = new RegExp(`[${CJK}]`);
const NEVER_FIRST = /^[、。，．：；！？）」』】》ー々,.:;!?)]/;
const NEVER_LAST = /[（「『【《(]$/;
const MARKER = /^(?:[•*+>│-]|\d{1,3}[.)])$/;
const CODE_ON = "\x1b[36m";
const CODE_OFF = "\x1b[39m";
/** A word that is shown before it is complete reserves this many columns for its rest. */
const LONG_WORD = 12;
const MAX_BUFFERED_LENGTH = 2000;

/**
 * Wraps streaming text at words, with hanging indents, and never rewrites a line. It does not break URLs or code, which
 * it recognizes by its colour or by its backticks.
 */
export class Wrapper {
  private out = "";
  private word = "";
  private gap = "";
  private column = 0;
  private indent = "";
  /** The current line has only blanks and the markers of lists and quotes so far. */
  private isInMargin = true;
  private isMidWord = false;
  private isColouredCode = false;
  private isInBackticks = false;
  private isInFence = false;

  constructor(private readonly columns: () => number) {}

  /** The text that has been received and not yet returned. */
  get buffered(): string {
    return this.gap + this.word;
  }

  push(text: string): string {
    for (const piece of text.match(PIECES) ?? []) this.take(piece);
    return this.drain();
  }

  /** Returns the buffered word, although more of it may follow. */
  release(): string {
    if (this.word) this.placeWord(LONG_WORD);
    this.isMidWord = this.gap === "";
    return this.drain();
  }

  end(): string {
    this.endWord();
    return this.drain();
  }

  private take(piece: string): void {
    this.trackCode(piece);
    if (piece === "\n") this.endLine();
    else if (piece[0] === " " && !this.isCode) {
      this.endWord();
      this.gap += piece;
    } else {
      const isText = !this.isCode && piece[0] !== "\x1b";
      if (isText && this.mayBreakBefore(piece)) this.endWord();
      this.word += piece;
      if (this.word.length > MAX_BUFFERED_LENGTH) this.out = this.release();
    }
  }

  private get isCode(): boolean {
    return this.isColouredCode || this.isInBackticks || this.isInFence;
  }

  private trackCode(piece: string): void {
    if (piece === CODE_ON || piece === CODE_OFF) this.isColouredCode = piece === CODE_ON;
    if (piece[0] === "`" && !this.isColouredCode) {
      const isFence = piece.length >= 3 && this.isInMargin && !this.word;
      if (isFence) this.isInFence = !this.isInFence;
      else this.isInBackticks = !this.isInBackticks;
    }
    // A backtick with a blank after it does not start code.
    if (piece[0] === " " && this.word === "`") this.isInBackticks = false;
  }

  private endLine(): void {
    this.endWord();
    this.out += this.isCode ? `${this.gap}\n` : "\n";
    this.gap = "";
    this.column = 0;
    this.indent = "";
    this.isInMargin = true;
    this.isInBackticks = false;
  }

  /** Chinese and Japanese have no blanks, so a line may break between almost any two characters. */
  private mayBreakBefore(piece: string): boolean {
    if (!this.word && !this.isMidWord) return false;
    if (!IS_CJK.test(piece) && !IS_CJK.test(this.word)) return false;
    const word = withoutStyles(this.word);
    return !NEVER_FIRST.test(piece) && !NEVER_LAST.test(word) && !/:\/\/[^、。，）]*$/.test(word);
  }

  private endWord(): void {
    if (this.word) this.placeWord(0);
    this.isMidWord = false;
  }

  private placeWord(reserve: number): void {
    const { word, gap } = this;
    const columns = this.columns();
    const width = widthOf(word);
    const start = this.column + gap.length;
    const fits = start + width + reserve <= columns;
    // Several blanks start a column of a list, whose text goes on under itself so as not to look like the next row.
    const startsColumn = gap.length > 1 && !this.isInMargin && start <= columns / 2;
    if (startsColumn) this.indent = this.indent.padEnd(start);
    if (fits || this.isInMargin || this.isMidWord || width === 0) this.out += gap;
    else {
      // A word that is too long for any line gets no indent, so that only the terminal wraps it.
      const isTooLong = this.indent.length + width > columns;
      const indent = isTooLong || this.indent.length > columns / 2 ? "" : this.indent;
      this.out += `\n${indent}`;
      this.column = indent.length - gap.length;
    }
    if (this.isInMargin) {
      const bare = withoutStyles(word);
      this.isInMargin = bare === "" || MARKER.test(bare);
      this.indent += gap + (this.isInMargin ? bare.replace(/[^│>]/g, " ") : "");
    }
    this.out += word;
    this.column = ((this.column + gap.length + width - 1) % columns) + 1;
    this.word = "";
    this.gap = "";
  }

  private drain(): string {
    const { out } = this;
    this.out = "";
    return out;
  }
}

/** A command is quoted, or goes on to the end of its line or to the arrow before its result. */
const COMMANDS = /(?<=^|\s)(?:\/(?:run|git|allow|loop(?= [-\d])) .*?(?= → |$)|'[^'\n]*'(?!\w))/gm;

/** Wraps one of loopchat's own messages without breaking the commands in it, which are not marked as code. */
export const wrapMessage = (text: string, wrap: (marked: string) => string): string =>
  withoutStyles(wrap(text.replace(COMMANDS, `${CODE_ON}$&${CODE_OFF}`)));
