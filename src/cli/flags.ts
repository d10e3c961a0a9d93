import yargs from "yargs";
import { packageVersion } from "../package-files.js";
import { usageError } from "../system/failure.js";
import { didYouMean } from "../system/suggest.js";
import { commandOf } from "../system/words.js";

const FLAGS = {
  "base-url": { type: "string", describe: "the endpoint, like http://localhost:8080/v1" },
  model: { type: "string", describe: "the model's name" },
  system: { type: "string", describe: "a system prompt" },
  api: { type: "string", describe: "chat or responses (default: as the server needs)" },
  "reasoning-effort": { type: "string", describe: "a level that the model knows, like low" },
  "extra-body": { type: "string", describe: "more fields for every request, as JSON" },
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
  web: { type: "boolean", describe: "open the web panel" },
  "web-port": { type: "string", describe: "the panel's port (default: a free one)" },
  lang: { type: "string", describe: "of status messages: en, zh, ja, de or ru" },
  json: { type: "boolean", describe: "print events as JSON Lines" },
} as const;

export type Flag = keyof typeof FLAGS;
export type Given = Partial<Record<Flag, unknown>>;

export async function parseArguments(argv: string[]): Promise<{ given: Given; words: string[]; printOnly?: string }> {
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
