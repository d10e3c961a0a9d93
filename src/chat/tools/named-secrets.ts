import { realpathSync, statSync } from "node:fs";
import { type Env, resolvePath } from "../../system/folders.js";
import { expandPatternsIn, wordsIn } from "../../system/process/arguments.js";
import type { Children } from "../../system/process/children.js";
import { isSurelySecret, mayHoldSecrets } from "./secret-files.js";

// Finds a secret file among the words of a command.

const MAX_PATH_LENGTH = 1024;
/** A path can be a part of a word, as in `--file=.env`, `-f.env`, `@.env`, `HEAD:.env` and `'cat .env'`. */
const AROUND_A_PATH = /^-\w|[\s=@:,;'"<>|]/;
const BEFORE_A_FOLDER = ["cd", "-C"];

type Place = { cwd: string; env: Env };

/** Where commands run. */
export interface CommandPlace {
  settings: Place;
  children: Children;
}

/** Returns a secret file that a typed shell line names, if there is one. */
export async function secretFileIn(line: string, { settings, children }: CommandPlace, signal?: AbortSignal) {
  const matches = await expandPatternsIn(line, children, signal).catch(() => []);
  return secretFileAmong([...wordsIn(line), ...matches], settings);
}

export function secretFileAmong(words: string[], place: Place): string | undefined {
  const folders = words.filter((_, index) => BEFORE_A_FOLDER.includes(words[index - 1] ?? ""));
  const places = [place, ...folders.map((folder) => ({ ...place, cwd: resolvePath(folder, place) }))];
  const names = new Set(words.flatMap((word) => [word, ...word.split(AROUND_A_PATH)]));
  const paths = [...names].filter((name) => name && name.length <= MAX_PATH_LENGTH);
  return paths.find((path) => isSurelySecret(path) || places.some((from) => isSecretOnDisk(path, from, place.cwd)));
}

/** Most names count only if there is such a file, because `secrets` and `process.env` are ordinary words too. */
function isSecretOnDisk(name: string, from: Place, root: string): boolean {
  const path = resolvePath(name, from);
  try {
    const end = statSync(path).isDirectory() ? "/" : "";
    return mayHoldSecrets(path + end, root) || mayHoldSecrets(realpathSync(path) + end, realpathSync(root));
  } catch {
    return false;
  }
}
