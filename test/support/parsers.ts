import { fillIn } from "../../src/commands/files/placeholders.ts";
import { argsOf } from "../../src/commands/loops/file.ts";
import { DriftFilter } from "../../src/loop/filters/drift/filter.ts";
import { Kinds } from "../../src/loop/filters/kinds/kinds.ts";
import { ShellDiagnostics } from "../../src/loop/output/diagnostics/shell-diagnostics.ts";
import { parseLoopArgs } from "../../src/loop/parse/line.ts";
import { Failure } from "../../src/system/failure.ts";
import { MarkdownStream } from "../../src/terminal/output/markdown.ts";
import { Wrapper } from "../../src/terminal/output/wrap.ts";
import { NOWHERE, verdictsOn } from "./recordings.ts";

function parseOrRefuse(args) {
  try {
    parseLoopArgs(args);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

const LINE = [
  "--watch ",
  "--until ",
  "--bg ",
  "-- ",
  "every ",
  "5m",
  "..",
  "5 ",
  "'",
  '"',
  "\\",
  "a",
  " ",
  "/run ",
  "\n",
  "“",
];

/** The parsers that were written here, each with the pieces of text that mean something to it. */
export const PARSERS = {
  "the /loop line": { pieces: LINE, parse: (text) => [text, `5s --watch ${text}`].map(parseOrRefuse) },
  "files of loops": { pieces: LINE, parse: (text) => parseOrRefuse(argsOf(`/loop ${text}`) ?? "") },
  "command files": {
    pieces: ["$1", "`", "```", "\n", "'", "{", "\\", "    ", "a"],
    parse: (text) => fillIn(text, "x"),
  },
  "a shell's line and its words": {
    pieces: ["sh: ", "a", "/", ": not found", "\n", " ", "'", '"', "$(", ")", "`", "|", "\\", "#", "v="],
    parse(text) {
      const diagnostics = new ShellDiagnostics(text, NOWHERE);
      diagnostics.onReport({ kind: "missing", name: "b" });
      diagnostics.names();
      new ShellDiagnostics("a | b", NOWHERE).read(text);
    },
  },
  noise: {
    pieces: ["1", "5s", "1:", "00", ".", " ", "-", "=", "a", "in ", "_ms", "0x", "request_id=", "Dec ", ":\n", "\n"],
    parse: (text) => verdictsOn([text, text.replaceAll("5", "9"), `${text} `].map((output, at) => ({ at, output }))),
  },
  drift: {
    pieces: ["1", "5s", ",", ".", " ", "-", "aB", "f", "\n", '{"a":', '"', "\\", "}", "["],
    parse(text) {
      const outputs = ["5", "6", "7", "2"].map((digit) => text.replaceAll(/[15]/g, digit));
      verdictsOn(
        outputs.map((output, at) => ({ at, output })),
        new DriftFilter(),
      );
    },
  },
  "kinds of line": {
    pieces: ["1", "a", "/", ".", "-", "+", "@", " ", ":", "GET ", "Error", "Mon ", "up_", "Ab"],
    parse: (text) => new Kinds().observe(text, 0),
  },
  "wrapping of whole texts": {
    pieces: ["สวัสดี", "e\u0301", "👍🏽", "漢", "`", " ", "a"],
    parse: (text) => new Wrapper(() => 40).push(text),
  },
  Markdown: {
    pieces: ["*", "**", "_", "`", "```", "[", "](", ")", "<http", "\\", "|", "|-|\n", "> ", "- ", "\n", " ", "a", "漢"],
    parse(text) {
      const [markdown, wrapper] = [
        new MarkdownStream(
          (_, inner) => inner,
          () => 40,
        ),
        new Wrapper(() => 40),
      ];
      for (const chunk of text.match(/.{1,50}/gs) ?? []) wrapper.push(markdown.push(chunk));
      wrapper.push(markdown.end());
    },
  },
};
