import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { argsOf, lineOf } from "../../../src/commands/loops/file.ts";
import { parseLoopArgs } from "../../../src/loop/parse/line.ts";
import { OPTION_NAMES } from "../../../src/loop/parse/options.ts";
import { decodeText } from "../../../src/system/text/text-file.ts";
import { quote } from "../../../src/system/text/words.ts";
import { program } from "../../support/program.ts";
import { chat, SAVED_AS } from "../../support/session.ts";

const FILE = "# mine\n\n/loop 1h --watch 'echo é €' /status\n  /loop --bg --cron '0 9 * * *' what was merged?\n";

test.each(Object.keys(SAVED_AS))("a file saved as %s starts its loops in the background", async (form) => {
  const t = await chat();
  t.write("my loops", SAVED_AS[form](FILE));
  await t.run("/loop load my loops");
  expect(t.texts("loop_start")).toEqual(
    [/^#1 Looping every 1h.*'echo é €'/s, /^#2 .*what was merged\?\n/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  ["/run touch made", "is not a /loop line"],
  ["/loop 5x hi", 'invalid interval "5x"'],
  ["/loop 1s /exit", "would exit"],
  ["/loop load other", "invalid interval"],
  ["/loop 1s --context chat hi", "--context chat"],
  ["/loop 1h /status\n".repeat(49), "already 50"],
])("with the line %j, none starts", async (line, words) => {
  const t = await chat();
  t.write("loops", FILE + line);
  const { error } = await t.run("/loop load loops");
  expect([error, t.of("loop_start")]).toEqual([expect.stringMatching(new RegExp(`^loops, line 53?: .*${words}`)), []]);
});

test("saving writes plain lines, keeps comments, and overwrites no other kind of file", async () => {
  const t = await chat();
  expect((await t.run("/loop save loops")).error).toContain("no loops");
  t.write("loops", "# mine\n/loop 1h /status\n");
  await t.run("/loop --bg 5m --notify --watch 'echo a' --model cheap what's new?");
  await t.run("/loop save loops");
  expect(t.read("loops")).toBe(
    "# mine\n/loop 1h /status\n/loop 5m --model cheap --watch 'echo a' --notify --bg what's new?\n",
  );
  for (const other of ["# A heading\n", "/loop 5m hi\nand my notes\n"]) {
    t.write("notes.md", other);
    expect([(await t.run("/loop save notes.md")).error, t.read("notes.md")]).toEqual([
      expect.stringContaining("not a file of loops"),
      other,
    ]);
  }
});

test("a file with only comments is refused", async () => {
  const t = await chat();
  t.write("loops", "# mine\n");
  expect((await t.run("/loop load loops")).error).toBe("loops holds no /loop line to start");
});

test.each(["2020-01-01T09:00:00.000Z", "'2020-01-01 9:00'", "yesterday"])(
  "--at %s, which has passed, does not keep other lines from loading",
  async (time) => {
    const t = await chat();
    const at = `--at ${time}`;
    t.write("loops", `/loop ${at} --bg /run echo once\n/loop 1h ${at} --bg /run echo hourly\n/loop 2h /status\n`);
    await t.run("/loop load loops");
    expect(t.of("loop_start").map(({ info }) => info.prompt)).toEqual(["/run echo hourly", "/status"]);
    expect(t.notices()).toBe(`loops, line 1: its time has passed, so it is left out: /loop ${at} --bg /run echo once`);

    t.write("typed", "/loop --at 'yesterday or so' /status\n/loop 2h /status\n");
    expect((await t.run("/loop load typed")).error).toContain("invalid --at");
  },
);

test("saving goes through a link, and keeps the file's mode", async () => {
  const t = await chat();
  t.write("loops", "# mine\n/loop 1h /status\n");
  chmodSync(`${t.cwd}/loops`, 0o666);
  symlinkSync("loops", `${t.cwd}/link`);
  await t.run("/loop --bg 1h /status");
  await t.run("/loop save link");
  expect({
    text: t.read("loops"),
    mode: statSync(`${t.cwd}/loops`).mode & 0o777,
    isLink: lstatSync(`${t.cwd}/link`).isSymbolicLink(),
  }).toEqual({ text: "# mine\n/loop 1h --bg /status\n", mode: 0o666, isLink: true });
});

test("saving keeps each line whose loop was never loaded or has ended by itself, and names each line that it drops", async () => {
  const t = await chat();
  const lines = ["/loop 1h --count 1 /status", "/loop 2h /status", "/loop 3h --at 'in 1 hour' /status"];
  t.write("loops", lines.join("\n"));
  await t.run("/loop load loops");
  await t.seen("loop_end");
  await t.run("/loop stop 2");
  await t.run("/loop --bg 4h /status");
  t.write("loops", [...lines, "/loop 4h /status", "/loop 5h never loaded"].join("\n"));
  for (let count = 0; count < 2; count++) await t.run("/loop save loops");

  expect(t.read("loops")).toMatch(
    /^\/loop 1h --count 1 \/status\n\/loop 5h never loaded\n\/loop 3h .*\n\/loop 4h --bg \/status\n$/,
  );
  expect(t.texts("notice")).toEqual(["stopped, and so no longer in loops: /loop 2h /status"]);
  expect(t.texts("message").at(-1)).toBe("Saved 4 loop(s) to loops");
});

test.each([
  ["run tests every 5m", "run tests"],
  ["load test every 1h", "load test"],
  ["save every hour", "save"],
  ["--bg run tests", "run tests"],
  ["--bg load it", "load it"],
])("/loop %s stays a prompt", async (args, prompt) => {
  const t = await chat();
  t.on("loop_start", () => t.session.loops.stop());
  await t.run(`/loop ${args}`);
  expect(t.of("loop_start")[0].info.prompt).toBe(prompt);
});

test("any loop survives saving and loading", () => {
  const piece = fc.constantFrom(..."ab '\"\\“’$#/-\n\r\té", "--count ", "5m ", "usd ", "/run ", " every 5m", "\ud83d");
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  const duration = fc.integer({ min: 1, max: 2_592_000_000 }).map((ms) => `${ms}ms`);
  const values = {
    count: fc.integer({ min: 1, max: 100 }),
    for: duration,
    timeout: duration,
    context: fc.constantFrom("last", "fresh"),
    budget: fc.constantFrom("50k", "$0.0000001", "1.5usd", "7"),
    cron: fc.constant("0 9 * * 1-5"),
  };
  const switches = ["bg", "changes", "ignore-noise", "until-ok", "notify"];
  const option = fc.oneof(
    ...OPTION_NAMES.map((name) =>
      switches.includes(name)
        ? fc.constant(`--${name}`)
        : (values[name] ?? text).map((value) => `--${name}=${quote(`${value}`)}`),
    ),
  );
  const line = fc.tuple(
    fc.constantFrom("90s", "30s..10m", "--bg", "--cron @daily"),
    fc.array(option, { maxLength: 4 }),
    fc.constantFrom(" ", " -- ", "\n"),
    text,
  );
  let valid = 0;
  fc.assert(
    fc.property(line, ([interval, options, gap, body]) => {
      let spec;
      try {
        spec = parseLoopArgs(`${[interval, ...options].join(" ")}${gap}${body}`);
      } catch {
        return;
      }
      valid++;
      const [saved, ...more] = decodeText(Buffer.from(lineOf(spec))).split("\n");
      expect([parseLoopArgs(argsOf(saved)), more]).toEqual([{ ...spec, background: true }, []]);
    }),
    { numRuns: 4000 },
  );
  expect(valid).toBeGreaterThan(1000);
});

test.each([
  ["big", `#${"x".repeat(1 << 20)}\n${FILE}`, "larger than the limit of 1 MiB"],
  ["big/inside", FILE, "not a regular file"],
])("a huge file or a folder is not loaded: %s", async (path, text, reason) => {
  const t = await chat();
  t.write(path, text);
  expect((await t.run("/loop load big")).error).toContain(reason);
  expect(t.texts("loop_start")).toEqual([]);
});

test("the key is not saved, and the user is told that the line has changed", async () => {
  const t = await chat([], { apiKey: "sk-0123456789abcdef" });
  for (const line of ["/loop --bg 1h /run echo sk-0123456789abcdef", "/loop save day"]) await t.run(line);
  expect([t.read("day"), t.notices()]).toEqual([
    expect.stringContaining("echo [key]"),
    expect.stringContaining("holds a secret"),
  ]);
});

test("a launcher's loop is left out, with a warning", async () => {
  const t = await chat();
  const launch = ({ instanceId }) => ({ instanceId, stop() {} });
  t.session.launchers.register({ id: "mine", source: "test", label: "mine", launch });
  for (const line of ["/loops launch mine", "/loop --bg 1h /status", "/loop save day"]) await t.run(line);
  expect([t.read("day").match(/^\/loop/gm).length, t.notices()]).toEqual([
    1,
    expect.stringContaining("loop 1 is a launcher's"),
  ]);
});

test("a save that the disk cuts short is an error, and leaves the old file", async () => {
  const p = await program();
  p.write("loops", FILE);
  const script = `/loop --bg 1h /run : ${"x".repeat(5000)}\n/loop save loops\n/exit\n`;
  const { stdout, stderr } = await p.runOnFullDisk([], script);
  expect(stderr).toContain("cannot save to loops: file too large");
  expect(stdout).not.toContain("Saved");
  expect({ text: p.read("loops"), files: readdirSync(p.cwd) }).toEqual({ text: FILE, files: ["loops"] });
});

test("a new file is private", async () => {
  const t = await chat();
  await t.run("/loop --bg 1h /status");
  await t.run("/loop save loops");
  expect(statSync(`${t.cwd}/loops`).mode & 0o777).toBe(0o600);
});

test("a prompt that ends in options loads as an earlier release saved it, and is refused as written by hand", async () => {
  const t = await chat();
  t.write("saved", "/loop 1h --bg explain ls --count 3\n");
  t.write("typed", "/loop 1h check the build --budget 400\n");
  expect((await t.run("/loop load typed")).error).toContain("/loop 1h --budget 400 check the build");
  await t.run("/loop load saved");
  await t.run("/loop save saved");
  expect(t.read("saved")).toBe("/loop 1h --bg -- explain ls --count 3\n");
});
