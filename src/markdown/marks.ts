// Decides whether a run of `*`, `_` or backticks is Markdown syntax. In doubt it is text, so that no character is lost.

export const MAX_SPAN_LENGTH = 400;

export interface Surroundings {
  /** The text between the last blank and the run. */
  word: string;
  after: string;
  /** The markers of the spans that are open, outermost first. */
  open: string[];
}

/** Returns what a run of markers does. It may be "unknown" until the line `isWhole`, as later text can decide. */
export function roleOf(run: string, around: Surroundings, isWhole: boolean): "opens" | "closes" | "text" | "unknown" {
  const { word, after, open } = around;
  const mayGrow = !isWhole && after === "" && run.length < 4;
  if (mayGrow) return "unknown";
  const innermost = open.at(-1) ?? "";
  if (innermost.startsWith("`")) return run === innermost ? "closes" : "text";
  if (closes(run, around)) return "closes";
  if (open.includes(run) || !mayOpen(run, word, after)) return "text";

  // Markers at the very end are ignored for now, because more of them may follow.
  const settled = isWhole ? after : after.replace(/[`*_]+$/, "");
  if (isClosed(run, settled)) return "opens";
  return isWhole || after.length >= MAX_SPAN_LENGTH ? "text" : "unknown";
}

function closes(run: string, { word, after, open }: Surroundings): boolean {
  const hasOpener = open.includes(run) || (run === "***" && open.at(-1)?.[0] === "*");
  const isInsideName = run[0] === "_" && /^\w/.test(after);
  return hasOpener && word !== "" && !isInsideName;
}

/** Whether a run may open a span. It does not in a URL, `2 * 3`, `COUNT(*)`, `*.ts`, `[a-z]*` or snake_case. */
function mayOpen(run: string, word: string, after: string): boolean {
  if (run.length > 3 || run === "__") return false;
  if (run[0] === "`") return true;
  if (/^\s/.test(after) || /:\/\/[!-~]*(?<!\))$|\/$/.test(word)) return false;
  // Bold may touch a letter, but `x**2 + y**2` is arithmetic.
  if (run === "**") return !(/\w$/.test(word) && /^\w[^*]*\s/.test(after));
  return !/^[./),]/.test(after) && !/[\w.)\]=]$/.test(word) && !(run === "_" && /\p{L}$/u.test(word));
}

function isClosed(run: string, after: string): boolean {
  if (run[0] === "`") return new RegExp(`(?<!\`)${run}(?!\`)`).test(after);
  // `**src/**` and `**/help**` are bold, but with a slash at both ends it is a glob.
  if (run === "**" && /^[^\s*/][^\s*]*\/\*\*[^*/]/.test(`${after} `)) return true;
  if (run === "**" && /^[./]/.test(after)) return /^[^*]*[^\s*/]\*\*(?![*/])/.test(after);
  const mark = `\\${run[0]}`;
  const end = after.search(
    `(?<![\\s${mark}/])(${mark}{${run.length}}|\\*{3})(?![${run === "**" ? "" : "\\w"}${mark}])`,
  );
  // In `char *p = (char*)x` the second star does not close the first, because only the second is inside parentheses.
  return end >= 0 && !(run === "*" && /\(\w[^)]*$/.test(after.slice(0, end)));
}
