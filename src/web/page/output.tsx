import { useMemo, useState } from "preact/hooks";
import { w } from "./words.js";

/** Long text shows this many lines at each end, until the rest is asked for. */
const LINES_AT_ENDS = 20;
const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Shows a command's output or a diff, with the middle of a long one folded away. */
export function Output({ text, isDiff = false }: { text: string; isDiff?: boolean }) {
  const [isUnfolded, setUnfolded] = useState(false);
  // The result is kept, because the page renders twice a second.
  return useMemo(() => {
    const lines = text.trimEnd().split("\n");
    const show = (some: string[]) => (isDiff ? coloured(some) : some.join("\n"));
    if (isUnfolded || lines.length <= 3 * LINES_AT_ENDS) return <pre>{show(lines)}</pre>;
    return (
      <pre>
        {show(lines.slice(0, LINES_AT_ENDS))}
        <button type="button" class="fold" onClick={() => setUnfolded(true)}>
          {w.panel.showMoreLines(lines.length - 2 * LINES_AT_ENDS)}
        </button>
        {show(lines.slice(-LINES_AT_ENDS))}
      </pre>
    );
  }, [text, isDiff, isUnfolded]);
}

/** Neighbouring lines of one colour share an element, which keeps a long diff light. */
function coloured(lines: string[]) {
  const runs: { className?: string; text: string }[] = [];
  for (const line of lines) {
    const className = DIFF_CLASSES[line.charAt(0)];
    const last = runs.at(-1);
    if (last && last.className === className) last.text += `${line}\n`;
    else runs.push({ className, text: `${line}\n` });
  }
  return runs.map(({ className, text }, index) => (
    <span key={index} class={className}>
      {text}
    </span>
  ));
}
