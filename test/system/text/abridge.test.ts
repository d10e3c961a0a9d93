import { expect, test } from "vitest";
import { AbridgedText, abridge } from "../../../src/system/text/abridge.ts";
import { clip } from "../../../src/system/text/clip.ts";
import { callTool, reply } from "../../support/server.ts";
import { chat } from "../../support/session.ts";

const compiling = (count) =>
  Array.from({ length: count }, (_, at) => `   Compiling error-chain${at} v0.${at}.1\n`).join("");
const RUSTC =
  "error[E0308]: mismatched types\n --> src/cart.rs:9:5\n  |\n9 |     total\n  |     ^^^^^ expected `u32`\n";
const build = (middle, count = 3000) => `${compiling(count)}${middle}${compiling(count)}`;

test.each([
  ["an error, with what follows it", RUSTC],
  ["a line in any language that is unlike the rest", "Ошибка: нет места\n"],
  ["an exception behind a time", "10:00:01 Compiling KeyError: 'total'\n"],
])("%s is kept when the middle is cut, at any size, and also after a second cut", (_, middle) => {
  for (const limit of [65_536, 4000]) {
    const cut = abridge(abridge(build(middle), 65_536), limit);
    expect(cut).toContain(`.1\n${middle}`);
    expect(cut).toMatch(/^ {3}Compiling error-chain0 .*left out.*left out.*chain2999 v0.2999.1\n$/s);
    expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(limit);
  }
});

test("a rare error is kept in preference to a thousand of one kind", () => {
  const retries = "Retrying after error 7\n".repeat(1000);
  const cut = abridge(build(retries + compiling(50) + RUSTC + retries), 8000);
  expect(cut).toContain(RUSTC);
  expect(cut.length).toBeLessThanOrEqual(8000);
});

test("if no line stands out, or nothing is cut, the result is the head and the tail", () => {
  for (const text of [build(""), `${compiling(500)}${RUSTC}${compiling(5000)}`, "é".repeat(100_000)]) {
    expect(abridge(text, 65_536) === clip(text, 65_536)).toBe(true);
  }
});

test("an error outlasts megabytes of output, in bounded memory", () => {
  const collected = new AbridgedText();
  for (const text of [compiling(9000), RUSTC, ...Array(30).fill(compiling(9000))]) collected.push(text);
  expect(collected.toString()).toContain(RUSTC);
  expect(JSON.stringify(collected).length).toBeLessThan(2 ** 21);
});

test("after a long build, the model gets its error, and the user is told of the cut", async () => {
  const t = await chat([reply("ok"), callTool("run_command", { command: "cat log" }), reply("ok")], {
    approval: "auto",
  });
  t.write("log", build(RUSTC));
  for (const line of ["/run cat log", "/run cat ./log", "why did it fail?"]) await t.run(line);
  expect(t.server.lastPrompt().split(RUSTC)).toHaveLength(3);
  await t.run("look yourself");
  expect(t.server.lastToolResult()).toContain(RUSTC);
  expect(t.notices().match(/was cut/g)).toHaveLength(1);
});

test("collected output keeps a line that is unlike the rest, and a flood of errors stays bounded", () => {
  const collected = new AbridgedText();
  for (const text of [compiling(3000), "Ошибка: нет места\n", compiling(3000)]) collected.push(text);
  expect(collected.toString()).toContain("нет места");
  collected.push("error: again\n".repeat(300_000));
  expect(JSON.stringify(collected).length).toBeLessThan(2 ** 19);
});
