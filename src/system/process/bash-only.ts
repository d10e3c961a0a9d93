import { spawnSync } from "node:child_process";
import { usageError } from "../failure.js";

// Only for a machine with no bash.

const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#[^\n]*/gs;
const EXPANSION = /\\.|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\$\w+/gs;

/** Bash syntax that another shell may take for something else, and a probe that prints `ok` where it does not. */
const FEATURES = [
  { syntax: /&>/, probe: "false &>/dev/null || echo ok" },
  { syntax: /(?<!\$)\(\(.{0,200}?\)\)/, probe: "((2 == 2)) && echo ok" },
  { syntax: /(\[|test) [^;&|\n]{0,200} == /, probe: "[ a == a ] && echo ok" },
  { syntax: /\$'/, probe: "echo $'ok'" },
  { syntax: /\$\(</, probe: 'echo ok | echo "$(</dev/stdin)"' },
  { syntax: /\becho -n?e/, probe: "echo -e ok" },
  { syntax: /\$\{?RANDOM\b/, probe: '[ "$RANDOM" ] && echo ok' },
  { syntax: /\$\{?(SECONDS|PIPESTATUS)\b|\/dev\/tcp\//, probe: '[ "$BASH_VERSION" ] && echo ok' },
];
const BRACES = { syntax: /(?<!\$)\{[^\s{},]*(,|\.\.)[^\s{}]*\}/, probe: "set -- {no,ok}; echo $2" };

/** Throws if `shell` would read part of the line differently from bash, and give a result all the same. */
export function refuseBashOnlySyntax(line: string, shell: string, { expandsBraces }: { expandsBraces: boolean }): void {
  const unquoted = syntaxOf(line);
  for (const { syntax, probe } of expandsBraces ? [...FEATURES, BRACES] : FEATURES) {
    const used = syntax.exec(unquoted)?.[0];
    if (used === undefined) continue;
    const { stdout } = spawnSync(shell, ["-c", probe], { env: {}, encoding: "utf8" });
    if (stdout === "ok\n") continue;
    throw usageError(`"${used.trim()}" is bash syntax, and there is no bash on PATH; write it for ${shell}`);
  }
}

/** A command with its quoted text emptied, except for what the shell expands there. */
function syntaxOf(command: string): string {
  const beforeHereDocument = command.replace(/((?<!<)<<(?!<)[^\n]*)\n.*/s, "$1");
  const expansions = (text: string) => (text.match(EXPANSION) ?? []).map(syntaxOf).join("_");
  return beforeHereDocument.replace(QUOTED, (part) => {
    if (part[0] === '"') return `_${expansions(part.slice(1, -1))}_`;
    return part[0] === "'" ? "''" : "_";
  });
}
