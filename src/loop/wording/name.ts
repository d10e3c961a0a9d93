import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Settings } from "../../chat/settings.js";
import type { SessionState } from "../../chat/state.js";
import type { LoopConfig } from "../../events/loop-config.js";
import { resolvePath } from "../../system/folders.js";
import { type Call, callsIn } from "../../system/process/calls.js";
import { oneLine } from "../../system/text/plain-text.js";
import { commandsOf, MAX_NAME_LENGTH, shellLineOf } from "../parse/spec.js";

// Names a loop that has no --name. A command can hold a password anywhere, so a word is left out unless it is known to
// be safe.

const MAX_PROMPT_LENGTH = 40;
const MAX_WORDS_CHECKED = 50;
/** These shell words say nothing about what is watched, and the word after `echo` may be a password for a pipe. */
const SHELL_WORDS = /^(echo|printf|test|cd|export|set|source|read|sleep|true|false|exit|for|case|done|fi|esac)$/;
/** These programs take a subcommand and then what it acts on, as in `kubectl get pods`. Others get one word. */
const TAKES_SEVERAL_WORDS = ["docker", "gh", "git", "helm", "kubectl", "podman", "systemctl"];
/** These programs take a pattern or a script first, which is no subcommand. */
const TAKES_A_PATTERN = ["grep", "egrep", "rg", "sed", "awk", "jq"];

const PROGRAM = /^\w[\w.+-]*$/;
const PLAIN_WORD = /^([a-z][a-z-]{0,19}|\d{1,12})$/;
/** A URL with an `@` after its host does not match, because the host could then be part of a password. */
const URL_HOST = /^(?:--[\w-]+=)?[a-z][a-z\d+]*:\/\/(?:[^/?]*@)?((?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?)(?:[/?#][^@]*)?$/i;
const ADDRESS = /^((?:localhost|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?)(?:\/[^@]*)?$/;
const DOMAIN = /^(?:[\w-]+@)?((?:[a-z\d-]+\.)+[a-z]+(?::\d+)?)(?:\/[^@]*)?$/;
const HOST_OPTION = /^(-h|--host)$/;
/** These options of curl take no value, so the word after them is not a password. */
const CURL_SWITCH = /^(-[fsSILikv46]+|--(silent|fail|head|location))$/;

/** Returns the name that a loop's notifications start with, or "" if nothing in the loop can name it. */
export function defaultNameOf(config: LoopConfig, settings: Settings): string {
  const commands = shellLinesOf(config);
  const described = commands.map((command) => describeCommand(command, settings)).filter(Boolean);
  if (described.length > 0) return oneLine([...new Set(described)].join(" + "), MAX_NAME_LENGTH);
  const prompt = config.kind === "program" ? "" : config.body;
  const firstProgram = PROGRAM.exec(callsIn(commands[0] ?? "")[0]?.program ?? "")?.[0] ?? "";
  // Some mail programs run a line that starts with `~`, so a name starts with a letter or a digit.
  return oneLine(prompt || firstProgram, MAX_PROMPT_LENGTH).replace(/^[^\p{L}\p{N}]+/u, "");
}

/** Maps each of a loop's commands, masked or not, to the words of it that are safe to send. */
export function safeWordsOf(config: LoopConfig, { settings, masker }: SessionState): Map<string, string> {
  const commands = [...commandsOf(config), ...loopedShellLineOf(config)];
  const safeWords = new Map<string, string>();
  for (const command of commands) {
    const words = describeCommand(command, settings);
    for (const form of masker.formsOf(command)) safeWords.set(form, words);
  }
  return safeWords;
}

/** Returns the shell lines that a loop runs: those that it watches or follows, or else its `/run` or `/git`. */
function shellLinesOf(config: LoopConfig): string[] {
  const observed = commandsOf(config);
  return observed.length > 0 ? observed : loopedShellLineOf(config);
}

const loopedShellLineOf = ({ kind, body }: LoopConfig): string[] => (kind === "program" ? [shellLineOf(body)] : []);

/** Returns the safe words of a shell line: its program and subcommand, its hosts, and the files that exist. */
function describeCommand(line: string, settings: Settings): string {
  const calls = callsIn(line);
  const main = calls.find(({ program }) => !SHELL_WORDS.test(program) && PROGRAM.test(basename(program)));
  const targets = calls.flatMap((call) => targetsOf(call, settings));
  const words = [...(main ? [basename(main.program), ...subcommandOf(main, line)] : []), ...targets];
  return [...new Set(words)].join(" ").replace(/^[^\p{L}\p{N}/]+/u, "");
}

const argumentsOf = ({ words, program }: Call) => words.slice(words.indexOf(program) + 1).slice(0, MAX_WORDS_CHECKED);

/** A subcommand stands unquoted right after its program. A script's arguments can be anything, so it has none. */
function subcommandOf(call: Call, line: string): string[] {
  const { program } = call;
  if (/[/.]/.test(program) || TAKES_A_PATTERN.includes(program)) return [];
  const most = TAKES_SEVERAL_WORDS.includes(program) ? 3 : 1;
  const spaced = line.replace(/[ \t]+/g, " ");
  const subcommand: string[] = [];
  for (const word of argumentsOf(call).slice(0, most)) {
    const isUnquoted = spaced.includes([program, ...subcommand, word].join(" "));
    // A number is kept only as what a subcommand acts on, as in `gh run view 123`.
    const isLoneNumber = subcommand.length === 0 && /^\d/.test(word);
    if (!PLAIN_WORD.test(word) || !isUnquoted || isLoneNumber) break;
    subcommand.push(word);
  }
  return subcommand;
}

/** Returns the hosts and the existing files among a call's arguments. */
function targetsOf(call: Call, settings: Settings): string[] {
  if (call.program === "echo" || call.program === "printf") return [];
  const words = argumentsOf(call);
  return words.flatMap((word, index) => {
    if (isFileOrFolder(word, settings)) return word;
    return hostIn(word, words[index - 1] ?? "", call.program) ?? [];
  });
}

function hostIn(word: string, wordBefore: string, program: string): string | undefined {
  const certain = URL_HOST.exec(word) ?? ADDRESS.exec(word);
  if (certain) return certain[1];
  if (HOST_OPTION.test(wordBefore)) return /^[a-z][\w.-]*$/i.exec(word)?.[0];
  // A word with a dot could also be a password, as the value of an option.
  const isOptionValue = wordBefore.startsWith("-") && !(program === "curl" && CURL_SWITCH.test(wordBefore));
  return isOptionValue ? undefined : DOMAIN.exec(word)?.[1];
}

function isFileOrFolder(word: string, settings: Settings): boolean {
  try {
    const stats = statSync(resolvePath(word, settings));
    return word !== "." && (stats.isFile() || stats.isDirectory());
  } catch {
    return false;
  }
}
