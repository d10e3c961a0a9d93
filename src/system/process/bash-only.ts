import { spawnSync } from "node:child_process";
import { usageError } from "../failure.js";

// This check is needed only on a machine that has no bash.

const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#[^\n]*/gs;
const EXPANSION = /\\.|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\$\w+/gs;

/**
 * Each row is bash syntax that another shell may misread, with a probe that prints `ok` if the shell understands it.
 */
const FEATURES = [
  { syntax: /&>/, probe: "false &>/dev/null || echo ok" },
  { syntax: /(?<!\$)\(\(.{0,200}?\)\)/, probe: "((2 == 2)) && echo ok" },
  { syntax: /(\[|test) [^;&|\n]{0,200} == /, probe: "[ a == a ] && echo ok" },
  { syntax: /\$'/, probe: "echo $'ok'" },
  { syntax: /\$\(</, probe: 'echo ok | echo "$(</dev/stdin)"' },
  { syntax: /\becho -n?e/, probe: "echo -e ok" },
  { syntax: /\$\{?RANDOM\b/, probe: '[ "$RANDOM" ] && echo ok' },
  { syntax: /\$\{?(SECONDS|PIPESTATUS)\b|\/dev\/tcp\//, probe: '[ "$BASH_VERSION" ] && echo ok' },
  { syntax: /(?<!\$)\{[^\s{},]*(,|\.\.)[^\s{}]*\}/, probe: "set -- {no,ok}; echo $2" },
];

/** Throws if `shell` would read part of the line differently from bash, and give a wrong result without an error. */
export function refuseBashOnlySyntax(line: string, shell: string): void {
  const unquoted = syntaxOf(line);
  for (const { syntax, probe } of FEATURES) {
    const used = syntax.exec(unquoted)?.[0];
    if (used === undefined) continue;
    const { stdout } = spawnSync(shell, ["-c", probe], { env: {}, encoding: "utf8" });
    if (stdout === "ok\n") continue;
    throw usageError(`"${used.trim()}" is bash syntax, and there is no bash on PATH; write it for ${shell}`);
  }
}

/** Returns a command with its quoted text removed, except for the parts that the shell expands. */
function syntaxOf(command: string): string {
  const beforeHereDocument = command.replace(/((?<!<)<<(?!<)[^\n]*)\n.*/s, "$1");
  const expansions = (text: string) => (text.match(EXPANSION) ?? []).map(syntaxOf).join("_");
  return beforeHereDocument.replace(QUOTED, (part) => {
    if (part[0] === '"') return `_${expansions(part.slice(1, -1))}_`;
    return part[0] === "'" ? "''" : "_";
  });
}
