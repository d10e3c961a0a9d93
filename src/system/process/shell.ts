import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { usageError } from "../failure.js";
import type { Env } from "../folders.js";

const SH = "/bin/sh";
const MOST_REMEMBERED = 200;
const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<=^|\s)#[^\n]*/gs;
const EXPANSION = /\\.|\$\((?:[^()]|\([^()]*\))*\)|\$\{[^}]*\}|\$\w+/gs;
const AT_A_COMMAND = String.raw`(?:^|[;&|(\n{!]|\b(?:if|then|elif|else|do|while|until)\s)[ \t]*`;
const BASH_COMMANDS = [
  String.raw`(?:\[\[|source|declare|typeset|let|shopt|pushd|popd|mapfile|readarray|disown|function)\s`,
  String.raw`\(\([^;()]*(?:[<>=]|\+\+|--\W)[^;()]*\)\)|\(\((?: +\$?\w+ +|\d+|\$\w+)\)\)`,
  String.raw`(?:\[|test)\s[^;&|\n]{0,200}\s==\s`,
  String.raw`set\s[^;&|\n]{0,40}pipefail|echo\s+-n?[eE]|read\s+(?:-r\s+)?-r?[adnstu]|printf\s+-v|\w+(?:\[\w+\]=|\+=)`,
];
/** What dash takes without a syntax error, but means something else by, or fails on only when it gets there. */
const MISREAD = [
  new RegExp(`${AT_A_COMMAND}(?:${BASH_COMMANDS.join("|")})`),
  /&>|>&\s*[^\s\d&$'-]|\$'|\$\(<|\$\(\([^)]{0,200}(?:\*\*|\+\+)/,
  /\$\{(?:!\w|#?\w+\[|\w+(?:[/^,]|:[^-=+?]))/,
  // Unless the line sets the variable itself.
  /\$\{?(RANDOM|SECONDS|PIPESTATUS|EPOCHSECONDS|BASHPID|E?UID)\b(?<!\b(?!SECONDS|RANDOM)\1=.{0,2000})/s,
  // Patterns, JSON and some programs have braces of their own, which dash leaves to them.
  /\{(?<!\$\{|(?:[jy]q|awk|grep|sed|rg|perl|curl)\s[^;&|\n]{0,200})(?!(?<==\{)\.)(?:\w+\.\.\w+(?:\.\.\d+)?|[^\s{}':,=]*,[^\s{}':]*)\}/,
];

/** A command with its quoted text emptied, except for what the shell expands there. */
function syntaxOf(command: string): string {
  const beforeHereDocument = command.replace(/((?<!<)<<(?!<)[^\n]*)\n.*/s, "$1");
  const expansions = (text: string) => (text.match(EXPANSION) ?? []).map(syntaxOf).join("_");
  return beforeHereDocument.replace(QUOTED, (part) => {
    if (part[0] === '"') return `_${expansions(part.slice(1, -1))}_`;
    return part[0] === "'" ? "''" : "_";
  });
}

export function findProgram(name: string, { PATH = "" }: Env): string | undefined {
  return PATH.split(delimiter)
    .map((folder) => resolve(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      } catch {
        return false;
      }
    });
}

/** People type bash, but /bin/sh is often dash. A line goes to bash only if /bin/sh would get it wrong. */
export class Shells {
  private readonly chosen = new Map<string, string>();

  constructor(private readonly env: Env) {}

  for(command: string): string {
    const shell = this.chosen.get(command) ?? this.choose(command);
    if (this.chosen.size >= MOST_REMEMBERED) this.chosen.clear();
    this.chosen.set(command, shell);
    return shell;
  }

  private choose(command: string): string {
    const syntax = syntaxOf(command);
    const misread = MISREAD.map((pattern) => pattern.exec(syntax)?.[0]).find(Boolean);
    if (!misread && (!/[(<]|[|;]&/.test(syntax) || this.parses(SH, command))) return SH;
    const bash = findProgram("bash", this.env);
    if (!misread) return bash && this.parses(bash, command) ? bash : SH;
    if (!bash) throw usageError(`"${misread.trim()}" is bash syntax, and there is no bash on PATH; write it for ${SH}`);
    return bash;
  }

  private parses(shell: string, command: string): boolean {
    const { spawnSync } = process.getBuiltinModule("node:child_process");
    return spawnSync(shell, ["-n", "-c", command], { stdio: "ignore", env: {} }).status === 0;
  }
}
