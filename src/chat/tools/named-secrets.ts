import { readFileSync, realpathSync, statSync } from "node:fs";
import { type Env, resolvePath } from "../../system/folders.js";
import { LIMITS } from "../../system/limits.js";
import { expandPatternsIn, wordsIn } from "../../system/process/arguments.js";
import type { Children } from "../../system/process/children.js";
import { isSurelySecret, mayHoldSecrets } from "./secret-files.js";

// Finds a secret file among the words of a command.

const MAX_PATH_LENGTH = 1024;
/** A path can be a part of a word, as in `--file=.env`, `-f.env`, `@.env` and `'cat .env'`. */
const AROUND_A_PATH = /^-\w|[\s=@,;'"<>|]/;
/** A name with an extension, after a folder, a commit or a host, is a file's. A URL is not. */
const FILE_ELSEWHERE = /^(?!\w+:\/\/\w).*[/:][^/:]*\.[^/:]+$/;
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
  const names = new Set(words.flatMap((word) => [...word.split(AROUND_A_PATH), word]));
  const paths = [...names].filter((name) => name && name.length <= MAX_PATH_LENGTH);
  return paths.find((path) => {
    const onDisk = places.flatMap((from) => isSecretOnDisk(resolvePath(path, from), place.cwd) ?? []);
    return onDisk.length > 0 ? onDisk.includes(true) : isSecretElsewhere(path);
  });
}

/** Returns undefined if there is no such file. */
function isSecretOnDisk(path: string, root: string): boolean | undefined {
  try {
    const stats = statSync(path);
    const end = stats.isDirectory() ? "/" : "";
    // A certificate has the same ending as a key, and is often checked.
    const isSmallPem = path.endsWith(".pem") && stats.isFile() && stats.size < LIMITS.line;
    if (isSmallPem) return readFileSync(path, "utf8").includes("PRIVATE KEY");
    return mayHoldSecrets(path + end, root) || mayHoldSecrets(realpathSync(path) + end, realpathSync(root));
  } catch {
    return undefined;
  }
}

/** With no file to go by, a word must be a path by its shape, because `secrets` and `process.env` are ordinary too. */
function isSecretElsewhere(word: string): boolean {
  const path = word.replace(/.*:/, "");
  return isSurelySecret(path) || (FILE_ELSEWHERE.test(word) && mayHoldSecrets(path, ""));
}
