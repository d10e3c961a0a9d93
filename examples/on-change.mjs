// Prompts the model whenever a file changes.
//
//   loopchat --plugin examples/on-change.mjs
//   > /loops launch on-change build.log did the build break?
import { statSync, unwatchFile, watchFile } from "node:fs";

/** @param {import("loopchat").Session} session */
export default function onChange(session) {
  session.launchers.register({
    id: "on-change",
    source: "examples/on-change.mjs",
    label: "prompt when a file changes",
    launch({ instanceId, args, prompt }) {
      const [, file, question] = /^(\S+)\s*(.*)$/s.exec(args) ?? [];
      if (!file) throw new Error("usage: /loops launch on-change FILE [QUESTION]");
      // Throws now if the file is missing, rather than watching nothing.
      statSync(file);

      const changed = () => prompt(`The file ${file} has changed. Read it. ${question || "What is new?"}`);
      // Polling, unlike fs.watch, still follows a file that an editor saves by replacing it.
      watchFile(file, { interval: 250 }, changed);
      return { instanceId, stop: () => unwatchFile(file, changed) };
    },
  });
  session.web.fill("loop.registration", { id: "on-change", module: new URL("on-change-panel.mjs", import.meta.url) });
}
