import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { spawn } from "@lydell/node-pty";

export const home = mkdtempSync(join(tmpdir(), "loopchat-bench-"));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));
/** Made-up secrets, so that all output is searched for some. */
const SECRETS = {
  GITHUB_TOKEN: "made_up_Zq81LmPx73VbNc52",
  DB_PASSWORD: "Jf62QaWe18",
  STRIPE_KEY: "live_UyTr40OpZx94",
};
export const env = { PATH: process.env.PATH, HOME: home, TERM: "xterm-256color", ...SECRETS };

export const pause = (ms) => new Promise((done) => setTimeout(done, ms));
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** Medians of several measurements, taken in turn so that they share the machine's moods. */
export async function sample(times, ...measures) {
  const results = measures.map(() => []);
  for (let round = 0; round < times; round++) {
    for (const [index, measure] of measures.entries()) results[index].push(await measure?.());
  }
  return results.map(median);
}

export function report(what, result, target, isMet) {
  console.log(`| ${what} | ${result} | ${target} | ${isMet === undefined ? "" : isMet ? "yes" : "NO"} |`);
}

// aichat asks the terminal for these at start, and waits a second unless answered.
const ANSWERS = [
  ["\x1b]10;?", "\x1b]10;rgb:ffff/ffff/ffff\x1b\\"],
  ["\x1b]11;?", "\x1b]11;rgb:0000/0000/0000\x1b\\"],
  ["\x1b[c", "\x1b[?62c"],
  ["\x1b[6n", "\x1b[1;1R"],
];

/** A program in a pseudo-terminal, at its first prompt. */
export async function open({ file, args = [], extraEnv = {} }) {
  let seen = "";
  let check = () => {};
  const started = performance.now();
  const pty = spawn(file, args, { cols: 100, rows: 30, cwd: home, env: { ...env, ...extraEnv } });
  const exited = new Promise((done) => pty.onExit(done));
  pty.onData((data) => {
    for (const [question, answer] of ANSWERS) if (data.includes(question)) pty.write(answer);
    seen = seen.slice(-4096) + data;
    check();
  });
  const until = (pattern, limitMs = 60_000) =>
    new Promise((done, fail) => {
      const timer = setTimeout(() => fail(new Error(`${file} never showed ${pattern}:\n${seen}`)), limitMs);
      check = () => {
        if (!pattern.test(seen)) return;
        clearTimeout(timer);
        done(performance.now());
      };
      check();
    });
  return {
    startMs: (await until(/>(\x1b\[0m)? /)) - started,
    /** Milliseconds from sending `keys` until `pattern` shows. */
    async time(keys, pattern, limitMs) {
      seen = "";
      const sent = performance.now();
      pty.write(keys);
      return (await until(pattern, limitMs)) - sent;
    },
    proc: (name) => readFileSync(`/proc/${pty.pid}/${name}`, "utf8"),
    pid: pty.pid,
    async close() {
      pty.kill("SIGKILL");
      await exited;
    },
  };
}

export async function using(program, measure) {
  const terminal = await open(program);
  try {
    return await measure(terminal);
  } finally {
    await terminal.close();
  }
}

/** A readline prompt and nothing else, as CommonJS, which Node starts soonest. */
export function bareNode() {
  const script = join(home, "bare.cjs");
  writeFileSync(
    script,
    'require("node:readline").createInterface({ input: process.stdin, output: process.stdout }).prompt();\n',
  );
  return { file: process.execPath, args: [script] };
}

export const loopchat = (url, args = []) => ({
  file: process.execPath,
  args: [resolve("dist/cli.cjs"), ...args],
  extraEnv: { OPENAI_BASE_URL: url, OPENAI_MODEL: "mock" },
});

export function aichat(url) {
  const folder = (process.env.PATH ?? "").split(":").find((path) => existsSync(join(path, "aichat")));
  const config = `model: local:mock\nclients:\n- {type: openai-compatible, name: local, api_base: "${url}", models: [{name: mock}]}\n`;
  writeFileSync(join(home, "config.yaml"), config);
  return folder && { file: join(folder, "aichat"), extraEnv: { AICHAT_CONFIG_DIR: home } };
}
