import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as pause } from "node:timers/promises";

const chance = (seed) => createHash("sha256").update(`${seed}`).digest().readUInt32BE() / 2 ** 32;

/**
 * Changes a watched file, starts the built program on it, and kills that at a seeded moment, again and again. Each
 * change adds a line of its own. Gives those of which the notify command never heard, and all complaints.
 */
export async function killRepeatedly(times, { cwd, env }) {
  const start = (count) => {
    const line = `/loop 5ms --count ${count} --watch 'cat site' --notify /run cat site | tail -n 25`;
    const args = [resolve("dist/cli.cjs"), "--state", "state", "--notify-command", "cat >> told", line];
    const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    child.stderr.on("data", (text) => complaints.push(...(`${text}`.match(/.*(warning|error|loopchat:).*/g) ?? [])));
    return child;
  };
  const told = () => (existsSync(join(cwd, "told")) ? readFileSync(join(cwd, "told"), "utf8") : "");
  const runToEnd = () => once(start(1).stdout.resume(), "close");
  const complaints = [];
  const changes = [];
  const lost = [];
  const change = () => {
    changes.push(`c${changes.length}.`);
    writeFileSync(join(cwd, "site"), `${changes.join("\n")}\n`);
  };

  change();
  await runToEnd();
  for (let kill = 1; kill <= times; kill++) {
    change();
    const child = start(100);
    await once(child.stdout, "data");
    await pause(80 * chance(kill));
    child.kill("SIGKILL");
    await once(child, "exit");
    // Nothing changes before this run, so it tells only what the killed one had yet to tell.
    if (told().includes(changes.at(-1))) continue;
    await runToEnd();
    if (!told().includes(changes.at(-1))) lost.push(changes.at(-1));
  }
  await runToEnd();
  return { lost, complaints, files: readdirSync(join(cwd, "state")) };
}
