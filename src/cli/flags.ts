import yargs from "yargs";
import { usageError } from "../system/failure.js";
import { didYouMean } from "../system/text/suggest.js";
import { commandOf } from "../system/text/words.js";

const FLAGS = {
  "base-url": { type: "string", describe: "the endpoint, like http://localhost:8080/v1" },
  model: { type: "string", describe: "the model's name" },
  system: { type: "string", describe: "the first line of the system prompt" },
  api: { type: "string", describe: "chat or responses (default: as the server needs)" },
  "reasoning-effort": { type: "string", describe: "a level that the model knows, like low" },
  "extra-body": { type: "string", describe: "more fields for every request, as JSON" },
  record: { type: "string", describe: "append a transcript to this file" },
  resume: { type: "string", describe: "restore a transcript and go on recording" },
  continue: { type: "boolean", alias: "c", describe: "go on with this folder's latest chat" },
  "no-record": { type: "boolean", describe: "keep neither this chat nor its typed lines" },
  approval: { type: "string", describe: "ask (default), auto or deny" },
  yolo: { type: "boolean", describe: "the same as --approval auto" },
  allow: { type: "string", describe: "approve a command ahead (repeatable)" },
  "no-tools": { type: "boolean", describe: "give the model no tools" },
  "min-interval": { type: "string", describe: "least interval of a loop that calls a model" },
  "idle-timeout": { type: "string", describe: "give up on a silent stream (default 5m)" },
  "context-window": { type: "string", describe: "the model's window, in tokens" },
  state: { type: "string", describe: "a folder in which loops remember across restarts" },
  "notify-command": { type: "string", describe: "run this for each notification, with it on stdin" },
  plugin: { type: "string", describe: "load an extension (repeatable)" },
  web: { type: "boolean", describe: "open the web panel" },
  "web-port": { type: "string", describe: "the panel's port (default: a free one)" },
  lang: { type: "string", describe: "of status messages: en, zh, ja, de or ru" },
  json: { type: "boolean", describe: "print events as JSON Lines" },
} as const;

export type Flag = keyof typeof FLAGS;
/** The flags on the command line. One that was given more than once has a list of values. */
export type Given = Partial<Record<Flag | "help" | "version", string | string[]>>;

const OPTIONS = {
  ...FLAGS,
  help: { type: "boolean", alias: "h", describe: "show this" },
  version: { type: "boolean", describe: "show the version" },
} as const;
const NAMES = Object.keys(OPTIONS) as (keyof typeof OPTIONS)[];
const SWITCHES = ["h", "c", ...NAMES.filter((name) => OPTIONS[name].type === "boolean")];

export function parseArguments(argv: string[]): { given: Given; words: string[] } {
  const { _: words, $0, h, c, ...given } = parseAroundLine(argv);
  const unknown = Object.keys(given).find((flag) => !Object.hasOwn(OPTIONS, flag));
  if (unknown) throw unknownFlag(unknown, argv);
  return { given, words: words.map(String) };
}

export const helpText = (): Promise<string> =>
  yargs()
    .locale("en")
    .scriptName("loopchat")
    .usage("loopchat [FLAGS] [LINE]\n\nChat with an OpenAI-compatible endpoint, or run one LINE and exit.")
    .help(false)
    .version(false)
    .options(OPTIONS)
    .epilogue(
      "Every flag is also a variable, like LOOPCHAT_BASE_URL. The key is read from\nOPENAI_API_KEY. For the manual, run: loopchat /help",
    )
    .getHelp();

/** Words after an unquoted /command belong to that command. With any other LINE, flags may come before or after it. */
function parseAroundLine(argv: string[]) {
  const upToLine = parse(argv, { haltsAtLine: true });
  const line = argv.slice(argv.length - upToLine._.length);
  const isBareCommand = commandOf(line[0] ?? "")?.args === "";
  if (isBareCommand || line.length <= 1) return { ...upToLine, _: line };
  return parse(argv, { haltsAtLine: false });
}

/** Every value is read as text, since yargs takes the word after a boolean for its value, and reads `=1` as false. */
function parse(argv: string[], { haltsAtLine }: { haltsAtLine: boolean }) {
  return yargs()
    .locale("en")
    .help(false)
    .version(false)
    .string(NAMES)
    .alias("help", "h")
    .alias("continue", "c")
    .requiresArg(NAMES.filter((name) => !SWITCHES.includes(name)))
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
    })
    .parseSync(withSwitchValues(argv));
}

/** A bare `--json` becomes `--json=1`. */
function withSwitchValues(argv: string[]): string[] {
  const endOfFlags = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const isBareSwitch = (word: string) => word.startsWith("-") && SWITCHES.includes(word.replace(/^--?/, ""));
  return argv.map((word, index) => (index < endOfFlags && isBareSwitch(word) ? `${word}=1` : word));
}

function unknownFlag(name: string, argv: string[]): Error {
  const typed = argv.find((word) => word.replace(/^-+|=.*/gs, "") === name && word.startsWith("-")) ?? name;
  const hint = didYouMean(name, Object.keys(FLAGS), "--") || " Quote a LINE that holds a dash, or see --help.";
  return usageError(`unknown flag "${typed.replace(/=.*/s, "")}".${hint}`);
}
