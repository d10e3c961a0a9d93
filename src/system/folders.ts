import { isAbsolute, join, resolve } from "node:path";

export type Env = Record<string, string | undefined>;

export const homeFolder = (env: Env): string => env.HOME || process.getBuiltinModule("node:os").homedir();

// The XDG specification says to ignore a relative path.
const xdgFolder = (env: Env, named: string | undefined, fallback: string) =>
  join(named && isAbsolute(named) ? named : join(homeFolder(env), fallback), "loopchat");

export const configFolder = (env: Env): string => xdgFolder(env, env.XDG_CONFIG_HOME, ".config");
export const stateFolder = (env: Env): string => xdgFolder(env, env.XDG_STATE_HOME, ".local/state");

export const resolvePath = (path: string, { cwd, env }: { cwd: string; env: Env }): string =>
  resolve(cwd, path.startsWith("~/") ? join(homeFolder(env), path.slice(2)) : path);

export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch {
    throw new Error("the working directory has been deleted; cd to another");
  }
}
