import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { hang, refuse, reply, startServer, USAGE } from "./server.ts";

// A night of several loops in the built program, in which everything around them fails at seeded moments.

export const INTERVAL_MS = 50;
const SITES = ["a", "b", "c", "d"];
/** The watch of this site has --confirm 2. */
const CONFIRMED = "d";
const BUDGETS = { a: 500_000, b: 1000, paid: 500 };
const TOKENS_OF_A_REPLY = USAGE.prompt_tokens + USAGE.completion_tokens;

/** Each look logs what it saw, and which start of the program it belongs to. */
const watch = (site) => `--watch 'v=$(cat ${site}); echo "$START $v" >> seen-${site}; echo "$v"'`;
const COUNTING = `while echo "line-$START-$((++n))"; do sleep 0.1; done`;
const LOOPS = [
  `${watch("a")} --model a --budget ${BUDGETS.a} is it up?`,
  `${watch("b")} --model b --budget ${BUDGETS.b} --ignore-noise is it up?`,
  watch("c"),
  `${watch("d")} --model d --budget 9m --confirm 2 is it up?`,
  `--follow '${COUNTING}' --model log --budget 9m --notify-if 'it is serious'`,
  "--watch true --model broken never works",
  `--model paid --budget ${BUDGETS.paid} spend it all`,
  "--model healthy --budget 9m always works",
].map((rest) => `/loop ${INTERVAL_MS}ms --for 1d ${rest}\n`);

const OBSERVERS = LOOPS.filter((line) => /--watch|--follow/.test(line)).length;
const linesIn = (text) => text.match(/line-\d+-\d+(?![\d…])/g) ?? [];

/** The model speaks only of how things stand now, so it cannot be relied on for a change that has passed. */
function answer(response, { messages }) {
  const [, output = "fine"] = /source="output of .*\n(.*)/.exec(messages.at(-1).content) ?? [];
  reply(`now ${output}`)(response);
}
const ENDPOINTS = {
  answers: (...args) => setTimeout(() => answer(...args), 1.5 * INTERVAL_MS),
  "is slow": (...args) => setTimeout(() => answer(...args), 4 * INTERVAL_MS),
  fails: refuse(400, { error: { message: "down" } }),
  hangs: hang(),
};

class Night {
  done = { changes: 0, kills: 0, removals: 0, endpointSwitches: 0, channelSwitches: 0 };
  endpoint = "answers";
  spent = { a: 0, b: 0, paid: 0 };
  overspent = new Set();
  /** The followed lines that the model has answered, in the order in which it first did. */
  answeredLines = new Set();
  complaints = [];
  /** The longest times between two looks of the watch with no model, and two requests of the healthy prompt. */
  longestGapMs = { look: 0, request: 0 };
  lastAt = {};
  draws = 0;
  starts = 0;

  constructor(seed, { cwd, env }) {
    Object.assign(this, { seed, cwd, env });
  }

  path = (name) => join(this.cwd, name);
  read = (name) => (existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : "");
  looksAt = (site) => this.read(`seen-${site}`).split("\n").slice(0, -1);

  pick(choices) {
    const hash = createHash("sha256")
      .update(`${this.seed} ${this.draws++}`)
      .digest();
    return choices[hash.readUInt32BE() % choices.length];
  }

  /** A look must never find half a file. */
  show(site, value) {
    writeFileSync(this.path("next"), `${site}-${value}\n`);
    renameSync(this.path("next"), this.path(site));
  }

  noteGap(kind) {
    const now = performance.now();
    this.longestGapMs[kind] = Math.max(this.longestGapMs[kind], now - (this.lastAt[kind] ?? now));
    this.lastAt[kind] = now;
  }

  handle = (response, body) => {
    const { model } = body;
    this.server.requests.length = this.server.headers.length = 0;
    if (model === "broken") return refuse(503, {})(response);
    if (model === "healthy") {
      this.noteGap("request");
      return answer(response, body);
    }
    // A plain loop would pause in an outage.
    const endpoint = model === "paid" ? "answers" : this.endpoint;
    if (endpoint === "answers" || endpoint === "is slow") {
      this.spent[model] += TOKENS_OF_A_REPLY;
      const [, batch = ""] = /source="new lines.*\n([^<]*)/.exec(body.messages.at(-1).content) ?? [];
      for (const line of linesIn(batch)) this.answeredLines.add(line);
    }
    if (this.spent[model] > BUDGETS[model]) this.overspent.add(model);
    return ENDPOINTS[endpoint](response, body);
  };

  start() {
    const flags = ["--state", "state", "--notify-command", "test ! -e down && cat >> told", "--idle-timeout", "400ms"];
    const args = [resolve("dist/cli.cjs"), "--json", "--base-url", this.server.url, ...flags, "/loop load loops"];
    const env = { ...this.env, START: `${this.starts++}` };
    this.child = spawn(process.execPath, args, { cwd: this.cwd, env, stdio: ["ignore", "pipe", "inherit"] });
    this.lastAt = {};
    this.child.stdout.setEncoding("utf8").on("data", (text) => {
      if (/"iteration_end".*"loop":3,/.test(text)) this.noteGap("look");
      this.complaints.push(...(text.match(/[^"]*(is damaged|already running|"loop_pause")[^"]*/g) ?? []));
    });
  }

  async kill() {
    if (this.child.exitCode !== null || this.child.signalCode) return;
    this.child.kill("SIGKILL");
    await once(this.child, "exit");
  }

  async until(condition) {
    const deadline = Date.now() + 20_000;
    while (!condition() && Date.now() < deadline) await pause(5);
    if (!condition()) this.complaints.push(`never came: ${condition}`);
  }

  /** The night's clock: the watch that needs no model has to go on looking, whatever else fails. */
  async passLooks(count, site = "c") {
    const before = this.looksAt(site).length;
    await this.until(() => this.looksAt(site).length >= before + count);
  }

  flip() {
    const site = this.pick(SITES);
    this.done.changes++;
    this.show(site, this.read(site).includes("up") ? `DOWN${this.done.changes}` : "up");
  }

  switchEndpoint() {
    this.done.endpointSwitches++;
    this.endpoint = this.pick(["answers", ...Object.keys(ENDPOINTS)]);
  }

  switchChannel() {
    this.done.channelSwitches++;
    if (existsSync(this.path("down"))) rmSync(this.path("down"));
    else writeFileSync(this.path("down"), "");
  }

  async restart() {
    this.done.kills++;
    await pause(this.pick([0, 5, 10, 20, 40]));
    await this.kill();
    this.start();
  }

  /** A loop that had ended is forgotten with its folder, and so is its budget. The watches must save themselves again. */
  async removeFolder() {
    this.done.removals++;
    renameSync(this.path("state"), this.path("removed"));
    rmSync(this.path("removed"), { recursive: true, maxRetries: 5 });
    this.spent.paid = 0;
    const states = () => readdirSync(this.path("state")).filter((name) => name.endsWith(".json"));
    const watches = () => states().filter((name) => /"watched"|"followed"/.test(this.read(`state/${name}`)));
    await this.until(() => existsSync(this.path("state")) && watches().length === OBSERVERS);
  }

  /** The values that a look saw and could save, which it has once the same process has looked again. */
  seenAt(site) {
    const looks = this.looksAt(site).map((line) => line.split(" "));
    const isSaved = ([start], at) => start === looks[at + 1]?.[0];
    const isConfirmed = (look, at) => site !== CONFIRMED || look.join() === looks[at - 1]?.join();
    const saved = looks.filter((look, at) => isSaved(look, at) && isConfirmed(look, at)).map(([, value]) => value);
    return saved.filter((value, at) => at > 0 && value !== saved[at - 1]);
  }

  /** An answer repeats the value of the change before it, which is counted once. */
  toldOf = (site) => this.read("told").match(new RegExp(`(?<=→ |(?<!${site}-\\w+\\. )now )${site}-\\w+`, "g")) ?? [];

  /** A change may be told twice, after a kill. */
  lostAt(site) {
    const told = this.toldOf(site);
    let from = 0;
    return this.seenAt(site).filter((value) => {
      const at = told.indexOf(value, from);
      if (at >= 0) from = at + 1;
      return at < 0;
    });
  }

  /** A line that the user was told of must reach the model too. */
  lostLines = () => linesIn(this.read("told")).filter((line) => !this.answeredLines.has(line));

  /** A kill may lose a stream's last lines, so each start's lines must count up from 1, and need not reach their end. */
  linesOutOfOrder() {
    const lines = [...this.answeredLines].map((line) => line.split("-").slice(1).map(Number));
    const follows = ([start, number], [lastStart, lastNumber] = [-1]) =>
      start === lastStart ? number === lastNumber + 1 : start > lastStart && number === 1;
    return lines.filter((line, at) => !follows(line, lines[at - 1]));
  }

  outOfOrderAt(site) {
    const outages = [...new Set(this.toldOf(site))].filter((value) => value.includes("DOWN"));
    const numberOf = (value = "") => Number(value.replace(/\D/g, ""));
    return outages.filter((value, at) => numberOf(value) < numberOf(outages[at - 1]));
  }
}

const FAULTS = ["switchEndpoint", "switchEndpoint", "switchChannel", "restart", "restart", "removeFolder"];

/** In each step a site changes, and in about half of them something fails or recovers. */
export async function stormyNight(seed, steps, place) {
  const night = new Night(seed, place);
  night.server = await startServer(night.handle);
  writeFileSync(night.path("loops"), LOOPS.join(""));
  for (const site of SITES) night.show(site, "up");
  night.start();
  try {
    for (const site of SITES) await night.passLooks(2, site);
    for (let step = 0; step < steps && night.complaints.length === 0; step++) {
      night.flip();
      await night.passLooks(night.pick([1, 2, 3]));
      if (night.pick([true, false])) await night[night.pick(FAULTS)]();
    }
    night.endpoint = "answers";
    rmSync(night.path("down"), { force: true });
    for (const site of SITES) night.show(site, "dawn");
    await night.until(() => SITES.every((site) => night.toldOf(site).includes(`${site}-dawn`)));
    await night.until(() => night.lostLines().length === 0);
  } finally {
    await night.kill();
    await night.server.close();
  }
  return {
    seen: SITES.flatMap((site) => night.seenAt(site)).length,
    lines: night.answeredLines.size,
    done: night.done,
    longestGapMs: night.longestGapMs,
    faults: {
      lost: [...SITES.flatMap((site) => night.lostAt(site)), ...night.lostLines()],
      outOfOrder: [...SITES.flatMap((site) => night.outOfOrderAt(site)), ...night.linesOutOfOrder()],
      overspent: [...night.overspent],
      tooLong: night.read("told").match(/^.{1900}/gm) ?? [],
      complaints: night.complaints,
    },
  };
}
