// A rough parser for shell lines. It is used only to judge a command's result, and never changes how the line runs.

const OUTSIDE_QUOTES = /\\.|'[^']*'|(?<!\S)#[^\n]*|[$<>]\(|\|[|&]?|&&|[<>]&|&>|./sy;
const INSIDE_QUOTES = /\\.|\$\(|./sy;
const OPERATORS = ["||", "&&", "|", "|&", ";", "&", "\n", ")"];
const OPENERS = ["$(", "<(", ">(", "(", "`"];
/** These programs run the program named after them, and print an error only if they cannot. */
export const WRAPPERS = ["timeout", "env", "nohup", "nice", "stdbuf", "xargs", "sudo"];
const BEFORE_A_PROGRAM = [...WRAPPERS, "!", "{", "if", "then", "elif", "else", "do", "while", "until", "time"];
/** Matches an option's value that is not the program, as in `timeout -s KILL 5s` and `xargs -I {}`. */
const AN_OPTIONS_VALUE = /^(\d[\d.]*[smhd]?|[A-Z]{2,}|\{\})$/;

/** One simple command in a shell line. */
export interface Call {
  /** The words without their quotes. A command substitution is replaced by `$()`. */
  words: string[];
  program: string;
  /** The call is inside a command substitution or a subshell. */
  isNested: boolean;
  /** The operator that follows the call, if any. */
  next: string;
}

/** Returns the calls in the order in which they end, so a substitution comes before the call that contains it. */
export function callsIn(line: string): Call[] {
  const reader = new CallReader();
  for (let index = 0; index < line.length; ) {
    const tokens = reader.isInQuotes ? INSIDE_QUOTES : OUTSIDE_QUOTES;
    tokens.lastIndex = index;
    const [token] = tokens.exec(line) as RegExpExecArray;
    reader.take(token);
    index += token.length;
  }
  reader.endCall("");
  return reader.calls;
}

/** Returns the line's top-level pipelines, each as a list of its stages. */
export function pipelinesOf(calls: Call[]): Call[][] {
  const pipelines: Call[][] = [[]];
  for (const call of calls.filter(({ isNested }) => !isNested)) {
    pipelines.at(-1)?.push(call);
    if (!feedsPipe(call)) pipelines.push([]);
  }
  return pipelines;
}

export const feedsPipe = ({ next }: Call): boolean => next === "|" || next === "|&";

export const isNegated = ({ words, program }: Call): boolean => words.slice(0, words.indexOf(program)).includes("!");

/** The parser's state for the call being read at one depth of nesting. */
const newLevel = (closer = "") => ({ words: [] as string[], word: "", isInQuotes: false, closer });

class CallReader {
  readonly calls: Call[] = [];
  private level = newLevel();
  private readonly outer: ReturnType<typeof newLevel>[] = [];

  get isInQuotes(): boolean {
    return this.level.isInQuotes;
  }

  take(token: string): void {
    const { level } = this;
    if (token === '"') level.isInQuotes = !level.isInQuotes;
    else if (level.isInQuotes && token !== "$(" && token !== "`") level.word += token;
    else if (token === level.closer) this.close();
    else if (OPENERS.includes(token)) this.open(token === "`" ? "`" : ")");
    else if (OPERATORS.includes(token)) this.endCall(token);
    else if (/^([\s<>#]|&>|\\\n)/.test(token)) this.endWord();
    else level.word += token.replace(/^'|'$|^\\/g, "");
  }

  endCall(next: string): void {
    this.endWord();
    const { words } = this.level;
    if (words.length === 0) return;
    this.level.words = [];
    const program = programOf(words);
    const isShell = (program === "sh" || program === "bash") && words.includes("-c");
    const inScript = isShell ? callsIn(words[words.indexOf("-c") + 1] ?? "") : [];
    for (const call of inScript) this.calls.push({ ...call, isNested: true });
    this.calls.push({ words, program, isNested: this.outer.length > 0, next });
  }

  private open(closer: string): void {
    this.level.word += "$()";
    this.outer.push(this.level);
    this.level = newLevel(closer);
  }

  private close(): void {
    this.endCall("");
    this.level = this.outer.pop() ?? this.level;
  }

  private endWord(): void {
    if (this.level.word) this.level.words.push(this.level.word);
    this.level.word = "";
  }
}

function programOf(words: string[]): string {
  const isAssignmentOrOption = (word: string) => /^(\w+=|-)/.test(word) || AN_OPTIONS_VALUE.test(word);
  return words.find((word) => !BEFORE_A_PROGRAM.includes(word) && !isAssignmentOrOption(word)) ?? "";
}
