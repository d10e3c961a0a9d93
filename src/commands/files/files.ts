import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { showNotice } from "../../chat/context.js";
import type { Settings } from "../../chat/settings.js";
import { runChatTurn } from "../../chat/turn.js";
import { packagePath } from "../../package-files.js";
import { Failure, reasonOf } from "../../system/failure.js";
import { configFolder } from "../../system/folders.js";
import { LIMITS } from "../../system/limits.js";
import { checkSmallFile } from "../../system/text/bytes.js";
import { oneLine } from "../../system/text/plain-text.js";
import { decodeExactly } from "../../system/text/text-file.js";
import { commandOf, unquote } from "../../system/text/words.js";
import type { Command } from "../command.js";
import { fillIn } from "./placeholders.js";

const FRONT_MATTER = /^\s*---[ \t]*\n((?:[ \t]*\n)*(?:(?:[\w-]+[ \t]*:|#)[\s\S]*?\n)?)---[ \t]*(?:\n|$)/;
/** Folders of command files are listed to this depth, which also ends a cycle of links. */
const MAX_DEPTH = 3;
const SHELL_SPAN = /(?<=^|\s)!`[^`\n]+`/;

/** The project's files override the user's, which override the bundled ones. */
export function commandFiles({ cwd, env }: Settings, warned: Set<string>): Command[] {
  const commands = new Map<string, Command>();
  const project = join(cwd, ".loopchat/commands");
  for (const folder of [packagePath("commands"), join(configFolder(env), "commands"), project]) {
    for (const file of filesIn(folder)) {
      const name = file.toLowerCase().replace(/\.md$/, "").replaceAll(sep, ":");
      if (!/.\.md$/i.test(file) || commandOf(`/${name}`)?.name !== name) continue;
      commands.set(name, fileCommand(name, join(folder, file), folder === project ? cwd : undefined, warned));
    }
  }
  return [...commands.values()];
}

/** Lists a folder's files and those of its folders, as `team/mend.md` is the command /team:mend. */
function filesIn(folder: string, depth = MAX_DEPTH): string[] {
  const inside = (name: string) => filesIn(join(folder, name), depth - 1).map((file) => join(name, file));
  return listFolder(folder).flatMap((name) => (depth > 0 && !name.includes(".") ? inside(name) : name));
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

/** Makes a command from a file. Its text goes straight to `runChatTurn`, so it can never run as a slash command. */
function fileCommand(name: string, path: string, project: string | undefined, warned: Set<string>): Command {
  const read = () => readCommandFile(path, project);
  return {
    name,
    usage: "[ARGS]",
    get summary() {
      try {
        const { description, body } = read();
        return oneLine(description || body, 70);
      } catch (error) {
        return `(${reasonOf(error)})`;
      }
    },
    looped: "model",
    check: (args) => fillIn(read().body, args.trim()),
    run(ctx, args, options) {
      const { body } = read();
      const span = warned.has(path) ? undefined : SHELL_SPAN.exec(body)?.[0];
      if (span) {
        warned.add(path);
        showNotice(ctx, "warning", `/${name}: ${oneLine(span, 80)} is not run here; it goes to the model as text`);
      }
      return runChatTurn(ctx, fillIn(body, args.trim()), options);
    },
  };
}

function readCommandFile(path: string, project: string | undefined): { description: string; body: string } {
  try {
    checkSmallFile(path, LIMITS.line);
    // Links are checked, or a cloned repository could send any file on this machine to the endpoint.
    const real = realpathSync(path);
    if (project && !(real.startsWith(join(realpathSync(project), sep)) && /\.md$/i.test(real))) {
      throw new Error("it links to something other than a Markdown file of this project");
    }
    const text = decodeExactly(readFileSync(path));
    const [head = "", fields = ""] = FRONT_MATTER.exec(text) ?? [];
    const body = text.slice(head.length).trim();
    if (!body) throw new Error("it holds no prompt");
    const value = /^description[ \t]*:[ \t]*[>|]?-?(.*(?:\n[ \t].*)*)/im.exec(fields)?.[1] ?? "";
    return { description: unquote(value.trim()), body };
  } catch (error) {
    throw new Failure("other", `cannot use ${path}: ${reasonOf(error)}`);
  }
}
