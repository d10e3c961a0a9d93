import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toolCalledIn } from "../../../../src/chat/endpoint/reply/call-as-text.ts";
import { readFileTool } from "../../../../src/chat/tools/read-file.ts";
import { runCommandTool } from "../../../../src/chat/tools/run-command.ts";
import { toolsFor } from "../../../../src/loop/body/loop-tools.ts";
import { callTool, chunk, reply, stream } from "../../../support/server.ts";
import { chat } from "../../../support/session.ts";

const TOOLS = [runCommandTool, readFileTool, ...toolsFor({ untilTrue: "a", notifyIf: "b" }, {}, () => {})];

const FORMATS = [
  '{"name": "TOOL", "arguments": {"KEY": "x"}}',
  'I will do that.\n```json\n{\n  "parameters": {\n    "KEY": "x"\n  },\n  "name": "TOOL"\n}\n```',
  '{"name":"TOOL","arguments":"{\\"KEY\\":\\"x\\"}"}',
  "<tool_call>\n<function=TOOL>\n<parameter=KEY>\nx\n</parameter>\n</function>",
  "<tool_call>TOOL\n<arg_key>KEY</arg_key><arg_value>x</arg_value>",
  '<invoke name="TOOL"><parameter name="KEY">x</parameter></invoke>',
  '[TOOL_CALLS]TOOL[ARGS]{"KEY": "x"}',
  '<|tool_call_begin|>functions.TOOL:0<|tool_call_argument_begin|>{"KEY": "x"}',
  '<|tool_call>call:TOOL{KEY:<|"|>x<|"|>}',
  "[TOOL(KEY='x')]",
  'Action: TOOL\nAction Input: {"KEY": "x"}',
];

test.each(FORMATS)("%j is a call of each tool", (format) => {
  const written = ({ name, required }) =>
    format.replace("TOOL_", "\0").replace("TOOL", name).replace("\0", "TOOL_").replace("KEY", required[0]);
  expect(TOOLS.map((tool) => toolCalledIn(written(tool), TOOLS))).toEqual(TOOLS);
});

test.each([
  'loop_notify("Disk full")',
  "**loop_notify**: Disk full",
  "All green.\n`loop_done`",
  '{"tool": "loop_done"}',
  "<loop_done/>",
  String.raw`loop\_notify("Disk full")`,
  "Action: loop_notify\nAction Input: Disk full",
  'call loop_notify {"message":"x"}',
  'Calling Loop_notify: "Disk full"',
  'loop_notify "Disk full"',
  '{"text": "Disk full"}',
  "loop_done()",
])("%j is a verdict, although it names no argument", (text) =>
  expect(toolCalledIn(text, TOOLS)?.givesVerdict).toBe(true),
);

test.each([
  "Nothing is wrong, so I did not call loop_notify.",
  'No need for "loop_notify", as all is well. I will call `loop_done` later.',
  "I am not calling loop_notify (the disk is fine).",
  "Not calling loop_done: the build still runs.",
  "def read_file(path):\n    return open(path).read()",
  '{"name": "other_tool", "arguments": {"text": "x"}}',
  'my_read_file(path="a")',
  '{"path": "a.txt"}',
  'The diff adds `read_file(path="a.txt")` to utils.py.',
  "Traceback: in read_file, open(path=p) failed",
  "Status: fine\nloop_notify: not needed",
  "All fine, so no `loop_notify()` call is needed.",
  "**loop_notify** (not called): all is well",
  "I will call loop_done() when it has finished.",
])("%j is no call", (text) => expect(toolCalledIn(text, TOOLS)).toBeUndefined());

const AS_TEXT = '{"name": "loop_notify", "arguments": {"text": "Disk full."}}';

async function judged(handlers, line = "--notify-if 'it is serious'") {
  const t = await chat(handlers, { approval: "auto" });
  await t.run(`/loop 1ms --follow 'echo FATAL disk full' ${line}`);
  return t;
}

test("a model that has written its call as text is asked once more", async () => {
  const t = await judged([reply(AS_TEXT), callTool("loop_notify", { text: "Disk full." }, "Told.")]);
  expect([t.server.requests.length, t.of("iteration_end")[0].result]).toEqual([2, "ran"]);
  expect(t.notified().join()).toContain("Disk full.");
});

test.each([
  ["as text", [reply(AS_TEXT)]],
  ["inside its reasoning", [stream(chunk({ reasoning: `<tool_call>${AS_TEXT}` }), chunk({}, "stop"))]],
  ["without its argument", [callTool("loop_notify", {}), reply("Told.")]],
  ["under a wrong name", [callTool("notify", { text: "Disk full." }), reply("Told.")]],
])("a verdict that comes %s fails the run, and the news is told without an answer", async (_, handlers) => {
  const t = await judged(handlers, "--count 1 --notify-if 'it is serious'");
  expect([t.server.requests.length, t.of("iteration_end")[0].result]).toEqual([2, "failed"]);
  expect(t.notified().join()).toContain("FATAL disk full");
  expect(t.notified().join()).not.toContain("cannot be reached");
});

test("a verdict that is mended, and then quoted, counts once", async () => {
  const t = await judged([callTool("loop_notify", {}), callTool("loop_notify", { text: "Full." }), reply(AS_TEXT)]);
  expect([t.server.requests.length, t.of("iteration_end")[0].result]).toEqual([3, "ran"]);
});

test("a command that comes as text is not run, and meets no condition", async () => {
  const text = '{"name": "run_command", "arguments": {"command": "touch DONE"}}';
  const t = await chat([reply(text)], { approval: "auto" });
  await t.run("/loop 1ms --count 1 --until DONE check");
  expect([t.of("iteration_end")[0].result, existsSync(join(t.cwd, "DONE"))]).toEqual(["failed", false]);
  expect(await t.run("show me a call")).toEqual({ status: "done", text });
});
