import { expect, test, vi } from "vitest";
import { en } from "../../src/messages/en.ts";
import { LANGUAGES, languageOf, loadWording } from "../../src/messages/languages.ts";
import { program } from "../support/program.ts";
import { callTool, reply } from "../support/server.ts";
import { chat } from "../support/session.ts";

const leaves = (tree, path = "") =>
  Object.entries(tree).flatMap(([name, value]) =>
    typeof value === "object" ? leaves(value, `${path}${name}.`) : [[path + name, value]],
  );

test.each(LANGUAGES.slice(1))(
  "%s has its own words for every message, and drops no value or option",
  async (language) => {
    const translated = new Map(leaves(await loadWording(language)));
    const say = (name, message) => {
      const args = { stopsWhen: [["71"]], noisy: [{ line: "71", remedy: "72" }] }[name] ?? [71, 72, 73];
      return typeof message === "string" ? message : message(...args);
    };
    const kept = (text) => (text.match(/7[123]|--[a-z]+|\/loops? \w+/g) ?? []).sort();
    for (const [name, message] of leaves(en)) {
      const [english, text] = [say(name, message), say(name, translated.get(name))];
      expect([name, kept(text)]).toEqual([name, kept(english)]);
      if (name !== "usd" && !name.startsWith("punctuation")) expect(text).not.toBe(english);
    }
  },
);

test("plurals and numbers are the language's", async () => {
  const [ru, de] = await Promise.all(["ru", "de"].map(loadWording));
  expect([1, 3, 11, 21].map(ru.tokens)).toEqual(["1 токен", "3 токена", "11 токенов", "21 токен"]);
  expect([de.tokens(1234), de.usd(0.00042)]).toEqual(["1.234 Token", "0,00042\u00a0$"]);
});

test.each([
  ["de_DE.UTF-8", "de"],
  ["zh-CN", "zh"],
  ["zh_TW.UTF-8", undefined],
  ["C.UTF-8", undefined],
])("%s is %s", (tag, language) => {
  expect(languageOf(tag)).toBe(language);
});

test("what the model is sent is the same in any language", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  const sent = [];
  for (const lang of [undefined, "ja"]) {
    const handlers = [callTool("run_command", { command: "ls" }), reply("ok"), callTool("loop_list", {}), reply("ok")];
    const t = await chat(handlers, { lang, cwd: "/" });
    for (const line of ["/loop 1s --count 1 --watch 'echo a' --until-true done how?", "why?"]) await t.run(line);
    sent.push([t.server.requests, t.summary()]);
  }
  expect(sent[1]).toEqual([sent[0][0], expect.stringMatching(/完了しました：.*トークン/)]);
});

test("a terminal follows the locale; a pipe and --json only --lang; an unknown one lists the known", async () => {
  const p = await program([callTool("run_command", { command: "ls" })], {
    LANG: "ru_RU.UTF-8",
    LC_MESSAGES: "de_DE.UTF-8",
  });
  const line = "/loop 1s --count 1 /status";
  expect((await p.run([line])).stdout).toContain("Loop finished");
  expect((await p.run(["--json", "--lang", "zh", line])).stdout).toContain("循环已完成");
  expect(await p.run(["--lang", "fr", line])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("en, zh, ja, de, ru"),
  });
  const term = await p.terminal();
  term.type("/help\r/loop 1h /status\r");
  await term.shows(/Schleifen auflisten.*Nächster Durchlauf in .* Strg\+C stoppt/s);
  term.type("\x03hi\r");
  await term.shows(/Das Modell möchte ausführen:\n {2}ls\n.*\nErlauben\? \[y\/n\/a\] >$/);
});
