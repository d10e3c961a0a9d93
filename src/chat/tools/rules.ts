import { usageError } from "../../system/failure.js";
import type { ApprovalMode } from "../settings.js";
import type { CommandPlace } from "./named-secrets.js";

export interface Rule {
  text: string;
  /** An exact rule covers this command only, and not the same command with more arguments. */
  exact: boolean;
}

export class Approvals {
  readonly rules: Rule[] = [];

  constructor(
    public mode: ApprovalMode,
    allowed: string[],
    private readonly place: CommandPlace,
  ) {
    for (const text of allowed) this.allow({ text: text.trim(), exact: false });
  }

  allow(rule: Rule): void {
    if (!rule.text) throw usageError("an allow rule cannot be empty");
    if (!this.rules.some(({ text, exact }) => text === rule.text && exact === rule.exact)) this.rules.push(rule);
  }

  /** Whether `command` may run without a question. */
  allows(command: string, moreRules: Rule[] = []): Promise<boolean> {
    return this.anyCovers([...this.rules, ...moreRules], command);
  }

  /** Whether all that `/allow text` would cover is allowed already. An exact rule lacks the further arguments. */
  allowsAllOf(text: string): Promise<boolean> {
    const byPrefix = this.rules.filter(({ exact }) => !exact);
    return this.anyCovers(byPrefix, text);
  }

  private async anyCovers(rules: Rule[], command: string): Promise<boolean> {
    if (this.mode === "auto") return true;
    for (const rule of rules.filter((each) => covers(each, command))) {
      if (rule.text === command) return true;
      const { mayAddArguments } = await import("./added-arguments.js");
      if (await mayAddArguments(rule.text, command, this.place)) return true;
    }
    return false;
  }
}

// These characters make a command not plain even inside quotes, because a simple check is easier to trust.
const SHELL_SYNTAX = /[;&|<>()$`\\\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029]/;

const wordsOf = (command: string) => command.split(/[ \t]+/).filter(Boolean);
const isPlain = (command: string) => !SHELL_SYNTAX.test(command);

/** Whether a rule covers a command as far as its words go. */
export function covers({ text, exact }: Rule, command: string): boolean {
  if (command === text) return true;
  if (exact || !isPlain(command)) return false;
  const wanted = wordsOf(text);
  const words = wordsOf(command);
  return wanted.length > 0 && wanted.every((word, index) => word === words[index]);
}
