import { usageError } from "../../system/failure.js";
import type { ApprovalMode } from "../settings.js";

export interface Rule {
  text: string;
  /** Covers nothing but this very command. */
  exact: boolean;
}

export class Approvals {
  readonly rules: Rule[] = [];

  constructor(
    public mode: ApprovalMode,
    allowed: string[],
  ) {
    for (const text of allowed) this.allow({ text: text.trim(), exact: false });
  }

  allow(rule: Rule): void {
    if (!rule.text) throw usageError("an allow rule cannot be empty");
    if (!this.rules.some(({ text, exact }) => text === rule.text && exact === rule.exact)) this.rules.push(rule);
  }
}

// Even inside quotes: a rule is only as safe as it is simple to check.
const SHELL_SYNTAX = /[;&|<>()$`\\\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]/;
const SUBCOMMAND = /^[a-z][a-z0-9:_-]*$/;
const RUNS_ITS_ARGUMENTS =
  /^((ba|z|da|k|c|tc|fi|a)?sh|pwsh|(python|pypy|node|ruby|perl|php|lua|tclsh)[\d.]*|nodejs|deno|bun|tsx|ts-node|java|Rscript|osascript|[gm]?awk|sed|npx|bunx|pnpx|uvx|dlx|env|sudo|su|doas|xargs|eval|exec|command|builtin|source|\.|time|timeout|watch|nice|nohup|setsid|stdbuf|strace|chroot|busybox|ssh)$/;
const TAKES_ANYTHING_NEXT = /^(run|x|config|api)$/;
const HAS_NO_SUBCOMMANDS =
  /^(rm|rmdir|mv|cp|ln|dd|tee|touch|mkdir|chmod|chown|kill|pkill|killall|cat|head|tail|ls|grep|rg|find|tar|curl|wget|scp|rsync)$/;

const wordsOf = (command: string) => command.split(/[ \t]+/).filter(Boolean);
const isPlain = (command: string) => !SHELL_SYNTAX.test(command);

export function covers({ text, exact }: Rule, command: string): boolean {
  if (command === text) return true;
  if (exact || !isPlain(command)) return false;
  const wanted = wordsOf(text);
  const words = wordsOf(command);
  return wanted.length > 0 && wanted.every((word, index) => word === words[index]);
}

/** The program and its subcommands, since models vary their flags; the exact command where that says too little. */
export function ruleFor(command: string): Rule {
  const [program = "", ...args] = wordsOf(command);
  const firstOther = args.findIndex((word) => !SUBCOMMAND.test(word));
  const subcommands = args.slice(0, Math.min(2, firstOther < 0 ? args.length : firstOther));
  const name = program.replace(/.*\//, "");
  const tooBroad =
    !isPlain(command) ||
    !/^[\w./+-]+$/.test(program) ||
    subcommands.length === 0 ||
    HAS_NO_SUBCOMMANDS.test(name) ||
    TAKES_ANYTHING_NEXT.test(subcommands.at(-1) ?? "") ||
    [name, ...subcommands].some((word) => RUNS_ITS_ARGUMENTS.test(word));
  return tooBroad ? { text: command, exact: true } : { text: [program, ...subcommands].join(" "), exact: false };
}
