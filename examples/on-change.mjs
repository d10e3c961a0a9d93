// Prompts the model whenever a file changes.
//
//   loopchat --plugin examples/on-change.mjs
//   > /loops launch on-change build.log did the build break?
import { existsSync, statSync, unwatchFile, watchFile } from "node:fs";

const isFile = (path) => existsSync(path) && statSync(path).isFile();

/** A name with spaces needs quotes, unless no question follows it. */
function readArgs(args) {
  if (isFile(args)) return { file: args };
  const [, , quoted, word, question] = /^(?:(["'])(.+?)\1|(\S+))(?:\s+(.*))?$/s.exec(args);
  return { file: quoted ?? word, question };
}

/** @param {import("loopchat").Session} session */
export default function onChange(session) {
  session.launchers.register({
    id: "on-change",
    source: "examples/on-change.mjs",
    label: "prompt when a file changes",
    launch({ instanceId, args, prompt }) {
      if (!args) throw new Error("usage: /loops launch on-change FILE [QUESTION]");
      const { file, question } = readArgs(args);
      // Now, rather than watching nothing.
      if (!isFile(file)) throw new Error(`there is no file "${file}"`);

      const changed = () => prompt(`The file ${file} has changed. Read it. ${question || "What is new?"}`);
      // Polling, unlike fs.watch, still follows a file that an editor saves by replacing it.
      watchFile(file, { interval: 250 }, changed);
      return { instanceId, stop: () => unwatchFile(file, changed) };
    },
  });
  session.web.fill("loop.registration", { id: "on-change", module: new URL("on-change-panel.mjs", import.meta.url) });
}
