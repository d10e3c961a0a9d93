import type { SessionOptions } from "./chat/options.js";
import { parseApprovalMode } from "./chat/settings.js";
import { packageVersion } from "./package-files.js";
import { parseDuration } from "./system/duration.js";
import { usageError } from "./system/failure.js";
import type { Env } from "./system/folders.js";
import { didYouMean } from "./system/suggest.js";
import { commandOf } from "./system/words.js";

const FLAGS = {
  "base-url": { type: "string", describe: "the endpoint, like http://localhost:8080/v1" },
  model: { type: "string", describe: "the model's name" },
  system: { type: "string", describe: "a system prompt" },
  record: { type: "string", describe: "append a transcript to this file" },
  resume: { type: "string", describe: "restore a transcript and go on recording" },
  approval: { type: "string", describe: "ask (default), auto or deny" },
  yolo: { type: "boolean", describe: "the same as --approval auto" },
  allow: { type: "string", describe: "approve a command ahead (repeatable)" },
  "no-tools": { type: "boolean", describe: "give the model no tools" },
  "min-interval": { type: "string", describe: "least interval of a loop that calls a model" },
  "idle-timeout": { type: "string", describe: "give up on a silent stream (default 5m)" },
  "context-window": { type: "string", describe: "the model's window, in tokens" },
  plugin: { type: "string", describe: "load an extension (repeatable)" },
  json: { type: "boolean", describe: "print events as JSON Lines" },
} as const;

type Flag = keyof typeof FLAGS;
type Given = Partial<Record<Flag, unknown>>;

export interface Invocation {
  options: SessionOptions;
  /** The words of LINE. */
  words: string[];
  record?: string;
  resume?: string;
  plugins: string[];
  json: boolean;
  /** The answer to --help or --version. */
  printOnly?: string;
}

/** Flags win over LOOPCHAT_* variables. With no arguments, yargs is not loaded. */
export async function readInvocation(argv: string[], env: Env): Promise<Invocation> {
  const { given, words, printOnly } = argv.length > 0 ? await parseArguments(argv) : { given: {} as Given, words: [] };
  if (printOnly) return { options: {}, words, plugins: [], json: false, printOnly };

  const variable = (flag: Flag) => `LOOPCHAT_${flag.toUpperCase().replaceAll("-", "_")}`;
  const list = (flag: Flag) =>
    [given[flag] ?? env[variable(flag)]?.split("\n").filter(Boolean) ?? []].flat() as string[];
  const text = (flag: Flag) => (given[flag] === undefined ? env[variable(flag)] || undefined : list(flag).at(-1));
  const isOn = (flag: Flag) => (given[flag] as boolean | undefined) ?? parseSwitch(env[variable(flag)], variable(flag));
  const parsed = <T>(flag: Flag, parse: (value: string, name: string) => T) => {
    const value = text(flag);
    return value === undefined ? undefined : parse(value, given[flag] === undefined ? variable(flag) : `--${flag}`);
  };

  if (given.yolo && given.approval && text("approval") !== "auto")
    throw usageError("give --yolo or --approval, not both");
  const approval = given.yolo ? "auto" : (parsed("approval", parseApprovalMode) ?? (isOn("yolo") ? "auto" : undefined));
  const options: SessionOptions = {
    env,
    baseUrl: text("base-url"),
    model: text("model"),
    system: text("system"),
    approval,
    allow: list("allow"),
    tools: !isOn("no-tools"),
    minIntervalMs: parsed("min-interval", (value, name) => parseDuration(value, name, { allowZero: true })),
    idleTimeoutMs: parsed("idle-timeout", parseDuration),
    contextWindow: parsed("context-window", parseTokens),
  };
  return {
    options,
    words,
    record: text("record"),
    resume: text("resume"),
    plugins: list("plugin"),
    json: isOn("json"),
  };
}

async function parseArguments(argv: string[]): Promise<{ given: Given; words: string[]; printOnly?: string }> {
  const { default: yargs } = await import("yargs");
  const parser = (haltsAtLine: boolean) =>
    yargs()
      .locale("en")
      .scriptName("loopchat")
      .usage("loopchat [FLAGS] [LINE]\n\nChat with an OpenAI-compatible endpoint, or run one LINE and exit.")
      .help(false)
      .version(false)
      .options({ ...FLAGS, help: { type: "boolean", alias: "h", describe: "show this" } })
      .option("version", { type: "boolean", describe: "show the version" })
      .requiresArg(Object.keys(FLAGS).filter((flag) => FLAGS[flag as Flag].type === "string"))
      .epilogue(
        "Every flag is also a variable, like LOOPCHAT_BASE_URL. The key is read from\nOPENAI_API_KEY. For the manual, run: loopchat /help",
      )
      .parserConfiguration({
        "halt-at-non-option": haltsAtLine,
        "boolean-negation": false,
        "camel-case-expansion": false,
        "dot-notation": false,
        "parse-positional-numbers": false,
        "short-option-groups": false,
      })
      .fail((message) => {
        throw usageError(`${message}. See loopchat --help.`);
      });

  // What follows a bare /command is that command's. Around any other LINE, flags may stand on either side.
  let result = parser(true).parseSync(argv);
  if (result._.length > 1 && commandOf(`${result._[0]}`)?.args !== "") result = parser(false).parseSync(argv);
  const { _: words, $0, help, h, version, ...given } = result;
  const unknown = Object.keys(given).find((flag) => !Object.hasOwn(FLAGS, flag));
  if (unknown) {
    const typed = argv.find((word) => word.replace(/^-+|=.*/gs, "") === unknown && word.startsWith("-")) ?? unknown;
    const hint = didYouMean(unknown, Object.keys(FLAGS), "--") || " Quote a LINE that holds a dash, or see --help.";
    throw usageError(`unknown flag "${typed.replace(/=.*/s, "")}".${hint}`);
  }
  const printOnly = help ? await parser(true).getHelp() : version ? packageVersion() : undefined;
  return { given, words: words.map(String), printOnly };
}

function parseSwitch(value = "", name: string): boolean {
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off|)$/i.test(value)) return false;
  throw usageError(`${name} must be 1 or 0, got "${value}"`);
}

function parseTokens(value: string, name: string): number {
  const [, digits, thousands] = /^(\d+)(k?)$/i.exec(value) ?? [];
  if (!Number(digits)) throw usageError(`${name} must be a number of tokens, like 8192 or 128k, got "${value}"`);
  return Number(digits) * (thousands ? 1000 : 1);
}
