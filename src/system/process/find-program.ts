import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { Env } from "../folders.js";

export function findProgram(name: string, { PATH = "" }: Env): string | undefined {
  const paths = PATH.split(delimiter).map((folder) => resolve(folder, name));
  return paths.find(isProgram);
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
