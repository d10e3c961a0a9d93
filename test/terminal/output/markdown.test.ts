import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { en } from "../../../src/messages/en.ts";
import { MarkdownStream } from "../../../src/terminal/output/markdown.ts";
import { ProseWriter } from "../../../src/terminal/output/prose.ts";
import { Renderer } from "../../../src/terminal/output/render.ts";
import { Screen } from "../../../src/terminal/output/screen.ts";
import { widthOf, withoutStyles } from "../../../src/terminal/output/width.ts";
import { Wrapper, wrapMessage } from "../../../src/terminal/output/wrap.ts";
import { cuts, split } from "../../support/chunks.ts";
import { MARKDOWN_CASES } from "../../support/markdown.ts";
import { program } from "../../support/program.ts";
import { chunk, hang, reply } from "../../support/server.ts";

const tagged = () =>
  new MarkdownStream(
    (style, text) => (text ? `<${style}>${text}</${style}>` : ""),
    () => 80,
  );
const merged = (text) => text.replace(/<\/(\w+)><\1>/g, "");

/** A renderer that takes itself to be on a colour terminal, and what it writes. */
function onTerminal() {
  const shown = [];
  const screen = Object.assign(new Screen({}), { hasColour: () => true, write: (text) => shown.push(text) });
  const { isTTY } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY }));
  process.stdout.isTTY = true;
  return { renderer: new Renderer(screen, en), screen, shown };
}

test.each(MARKDOWN_CASES)("Markdown %j renders the same however it is split", (text, expected = text) => {
  fc.assert(
    fc.property(cuts, (sizes) => {
      const stream = tagged();
      expect(
        merged(
          split(text, sizes)
            .map((piece) => stream.push(piece))
            .join("") + stream.end(),
        ),
      ).toBe(expected);
    }),
    { numRuns: 60 },
  );
});

test("Markdown shows plain text at once, and a span when it closes or its line ends", () => {
  const stream = tagged();
  expect(stream.push("plain, then **slow")).toBe("plain, then ");
  expect(stream.push("ly** on *and")).toBe("<bold>slowly</bold> on ");
  expect(stream.push(" on\n")).toBe("*and on\n");
});

test("the first words of a line wait for a table's pipe, but not once the reply has stalled", () => {
  const stream = tagged();
  expect(stream.push("Let me")).toBe("");
  expect(stream.release()).toBe("Let me");
  expect(stream.push(" see\nOne two three four")).toBe(" see\nOne two three four");
});

test("marks that never close do not nest without end", () => {
  const stream = tagged();
  expect((stream.push("**a* ".repeat(500)) + stream.end()).length).toBeLessThan(50_000);
});

test.each([
  ["漢字かな", 8],
  ["สวัสดี", 4],
  ["👍🏽👨‍👩‍👧🇩🇪❤️", 8],
  ["e\u0301 ж •", 5],
])("%s is %i columns wide", (text, width) => {
  expect(widthOf(text)).toBe(width);
  expect(widthOf(`${text}x`.repeat(300))).toBe(300 * (width + 1));
});

test("wrapping loses nothing, fits the width, and does not depend on the chunks", () => {
  const piece = fc.constantFrom("it", "waiting", "回滚", "。", "👍", " ", " ", " ", "\n", "\n- ");
  const wrap = (chunks) => {
    const wrapper = new Wrapper(() => 60);
    return chunks.map((chunk) => wrapper.push(chunk)).join("") + wrapper.end();
  };
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 120, size: "max" }), cuts, (pieces, sizes) => {
      const whole = wrap([pieces.join("")]);
      expect(wrap(split(pieces, sizes).map((chunk) => chunk.join("")))).toBe(whole);
      expect(whole.replace(/\s/g, "")).toBe(pieces.join("").replace(/\s/g, ""));
      expect(whole.split("\n").filter((line) => widthOf(line) > 60)).toEqual([]);
    }),
  );
});

const URL = "https://ci.example.com/shop/actions/runs/123456/jobs/7890";
const COMMAND = "kubectl rollout undo deployment/api --namespace shop";
const ANSWER = `The deploy stalled because it was waiting for a database that never became ready to take connections.

- The migration holds a lock on the orders table, and every new pod times out while it waits.
> Rolling back is safe, since no rows were changed by the half-finished migration so far.

先用Helm**回滚**吧，然后检查数据库的锁，再重新部署这个服务的最新版本。

| pod | 状态 | restarts | message |
|---|---|--:|---|
| api | ✅ ok | 0 | serving all requests |
| worker | 失败 | 12 | waiting for a lock |

See [the run](${URL}), or run \`${COMMAND}\`.

\`\`\`sh
${COMMAND}
\`\`\``;

test.each([
  [
    40,
    [
      "The deploy stalled because it was\nwaiting for a database",
      "• The migration holds a lock on the\n  orders table",
      "│ Rolling back is safe, since no rows\n│ were",
      "先用Helm回滚吧，然后检查数据库的锁，再重\n新",
      "• pod: worker\n  状态: 失败\n  restarts: 12",
    ],
  ],
  [
    80,
    [
      "never became ready\nto take",
      "times out\n  while it waits.",
      "pod     状态   restarts  message\n",
      "api     ✅ ok         0  serving all requests\nworker  失败         12  waiting",
    ],
  ],
])("at %i columns, a reply wraps at words, and code and addresses stay whole", async (cols, parts) => {
  const term = await (await program([reply(ANSWER)])).terminal({ cols });
  term.type("hi\r");
  await term.shows(/tokens/);
  for (const part of [...parts, `(${URL})`, `${COMMAND}.`, `\nsh\n${COMMAND}\n110 tokens`])
    expect(term.text()).toContain(part);
});

test.each([40, 80])("at %i columns, only the code of /help is wider than the window", async (cols) => {
  const term = await (await program()).terminal({ cols });
  term.type("/help watch\r/status\r");
  await term.shows(/Recording/);
  expect(
    term
      .text()
      .split("\n")
      .filter((line) => line.length > cols && !line.startsWith("    ") && !line.includes("-")),
  ).toEqual([]);
  expect(term.text()).toMatch(cols === 40 ? /\n {2}\S/ : /\n.{72,80}\n/);
});

test("a reply that flows slowly or stalls loses no mark", async () => {
  vi.useFakeTimers();
  const { renderer, shown } = onTerminal();
  for (const text of "def f(a, **kwargs) takes any keyword\nso **far".match(/.{1,4}/gs)) {
    renderer.render({ type: "reply", text });
    vi.advanceTimersByTime(400);
  }
  vi.advanceTimersByTime(1000);
  expect(withoutStyles(shown.join(""))).toBe("def f(a, **kwargs) takes any keyword\nso");
  renderer.render({ type: "turn_end", text: "" });
  expect(withoutStyles(shown.join(""))).toBe("def f(a, **kwargs) takes any keyword\nso **far");
});

test.each(["\\r", "\\033[2K\\033[1G"])("a progress bar that is redrawn with %s stays on its line", async (back) => {
  const term = await (await program()).terminal();
  term.type(`${String.raw`/run for n in 1 2 3; do printf "step $n of many${back}"; done; printf 'done\r\nok\n'`}\r`);
  await term.shows(/'\ndone\nok\n>$/);
});

test("our own messages wrap at words, but not inside a command", async () => {
  const term = await (await program()).terminal({ cols: 40 });
  term.type("/loop 1s --count 1 --watch 'echo one two three four five six seven eight' /run echo a b c d e f g h\r");
  await term.shows(/time\(s\):\n\/run echo a b c d e f g h\n.*:\n'echo one two three four five six seven eight'\n/);
});

test.each([
  ["  a: /run make test → 8:00 it has failed", "  a: /run make test → 8:00 it\n  has failed"],
  ["  7  ran   the site is up again, after all", "  7  ran   the site is up\n           again, after all"],
  ["  a long label, too long  for a column", "  a long label, too long  for\n  a column"],
])("the row %j wraps after its command, and under its last column", (row, expected) => {
  const wrapper = new Wrapper(() => 30);
  expect(wrapMessage(row, (text) => wrapper.push(text) + wrapper.end())).toBe(expected);
});

test("a lone backtick stays, and does not end the wrapping", () => {
  const [stream, wrapper] = [tagged(), new Wrapper(() => 12)];
  const text = stream.push("a ` starts a") + stream.push(" command") + stream.end();
  expect(wrapper.push(text) + wrapper.end()).toBe("a ` starts a\ncommand");
});

test("a pipe in a cell's code is no border", () => {
  const stream = new MarkdownStream(
    (_, text) => text,
    () => 80,
  );
  expect(stream.push("| a | b |\n|-|-|\n| `x | y` | z |") + stream.end()).toBe("a      b\n─────  ─\nx | y  z\n");
});

test("without colour, a stalled reply and /help wrap and keep their marks", async () => {
  const term = await (await program([hang(chunk({ content: "so **far" }))], { NO_COLOR: "1" })).terminal();
  term.type("/help status\rhi\r");
  await term.shows(/## status.*so \*\*far/s);
});

test("a pipe gets /help as it is written, and each drawing of a bar on a line", async () => {
  const p = await program();
  const { stdout } = await p.run([], "/help status\n/run printf 'a\\rb'\n");
  expect(stdout).toMatch(/the session's\ntokens and cost\.\na\nb\n$/);
});

test("when styling fails, the word and the mark that were held back are shown too, and later text is styled", () => {
  const shown = [];
  const screen = Object.assign(new Screen({}), { hasColour: () => true, write: (text) => shown.push(text) });
  const onFailure = vi.fn();
  const prose = new ProseWriter(screen, undefined, onFailure);
  prose.push("one, two**th");
  vi.spyOn(screen, "paint").mockImplementationOnce(() => JSON.parse("{"));
  prose.push("ree** ");
  prose.push("**four**");
  prose.end();
  expect(shown.join("")).toBe("one, two**three** \x1b[1mfour\x1b[22m");
  expect(onFailure).toHaveBeenCalledOnce();
});

test("the warning of a failure waits for the end of the reply", () => {
  const { renderer, screen, shown } = onTerminal();
  vi.spyOn(screen, "paint").mockImplementationOnce(() => JSON.parse("{"));
  for (const text of ["**one** ", "two"]) renderer.render({ type: "reply", text });
  renderer.render({ type: "turn_end", text: "" });
  expect(shown.join("")).toMatch(/^\*\*one\*\* twowarning: /);
});

test.each([
  [0, false],
  [3, true],
])("whether a call that exited with %i is yellow: %s", (exitCode, isYellow) => {
  const { renderer, shown } = onTerminal();
  renderer.render({ type: "tool_end", name: "run_command", subject: "make", status: "done", exitCode, text: "ran" });
  expect(shown.join("")).toContain("run_command make");
  expect(shown.join("").includes("\x1b[33m")).toBe(isYellow);
});
