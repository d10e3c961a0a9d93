import { spawn } from "node:child_process";
import { resolve } from "node:path";
import pty from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { expect, onTestFinished } from "vitest";
import { serve, workspace } from "./session.ts";

export const CLI = resolve("dist/cli.cjs");

/** The built program, in a scratch folder, against its own server. */
export async function program(handlers = [], extraEnv = {}) {
  const place = workspace();
  const server = await serve(...handlers);
  const env = { ...place.env, OPENAI_BASE_URL: server.url, OPENAI_MODEL: "mock", ...extraEnv };
  const start = (args, input = "", wrapper = []) => {
    const [file, ...rest] = [...wrapper, process.execPath, CLI, ...args];
    const child = spawn(file, rest, { cwd: place.cwd, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        seen[name] += text;
      });
    }
    child.stdin.on("error", () => {}).end(input);
    const ended = new Promise((done) => child.on("close", (status) => done({ status, ...seen })));
    return { child, seen, ended };
  };
  return {
    ...place,
    env,
    server,
    start,
    run: (args, input) => start(args, input).ended,
    /** No file can grow past 4 KiB, so the system cuts a longer write short. */
    runOnFullDisk: (args, input) => start(args, input, ["bash", "--norc", "-c", 'ulimit -f 4; exec "$@"', "-"]).ended,
    terminal: (options) => terminal({ cwd: place.cwd, env, ...options }),
  };
}

/** A real pseudo-terminal, read through a terminal emulator. */
async function terminal({
  cwd,
  env,
  file = process.execPath,
  args = [CLI],
  cols = 100,
  term = "xterm-256color",
  ready = /^>$/,
}) {
  const screen = new xterm.Terminal({ cols, rows: 24, allowProposedApi: true });
  const child = pty.spawn(file, args, { cwd, env, cols, rows: 24, name: term });
  onTestFinished(() => child.kill("SIGKILL"));
  const buffer = () => screen.buffer.active;
  const handle = {
    raw: "",
    screen,
    pid: child.pid,
    exited: new Promise((done) => child.onExit(({ exitCode }) => done(exitCode))),
    closeWindow: () => child.destroy(),
    type: (keys) => child.write(keys),
    /** Everything shown, with wrapped rows joined. */
    text() {
      const rows = Array.from({ length: buffer().length }, (_, row) => buffer().getLine(row));
      const joined = rows.map(
        (row, index) => (row.isWrapped ? "" : "\n") + row.translateToString(!rows[index + 1]?.isWrapped),
      );
      return joined.join("").replace(/ +$/gm, "").trim();
    },
    shows: (expected) => expect.poll(handle.text).toMatch(expected),
    endsWith: (expected) => expect.poll(() => handle.text().split("\n").at(-1)).toMatch(expected),
    resize(columns) {
      screen.resize(columns, 24);
      child.resize(columns, 24);
    },
  };
  child.onData((data) => {
    handle.raw += data;
    screen.write(data);
  });
  await handle.endsWith(ready);
  return handle;
}
