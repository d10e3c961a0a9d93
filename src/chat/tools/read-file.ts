import { reasonOf } from "../../system/failure.js";
import { homeFolder, resolvePath } from "../../system/folders.js";
import { quote } from "../../system/text/words.js";
import { defineTool } from "../context.js";
import { approve } from "./approval.js";

const isWithin = (path: string, folder: string) => `${path}/`.startsWith(folder.replace(/\/?$/, "/"));

export const readFileTool = defineTool<{ path: string; start_line?: number; end_line?: number }>({
  name: "read_file",
  description: "Read a text file. Lines count from 1; start_line -50 reads the last 50.",
  parameters: { path: { type: "string" }, start_line: { type: "integer" }, end_line: { type: "integer" } },
  required: ["path"],
  async run(ctx, { path, start_line: start, end_line: end }) {
    const { readRange, realPath } = await import("../../system/text/line-range.js");
    const { mayHoldSecrets } = await import("./secret-files.js");
    const { settings, masker } = ctx.session;
    const named = resolvePath(path, settings);
    const [real, root, home] = await Promise.all([
      realPath(named),
      realPath(settings.cwd),
      realPath(homeFolder(settings.env)),
    ]);
    const isTargetSecret = mayHoldSecrets(real, root);
    const isOnlyLinkSecret = !isTargetSecret && mayHoldSecrets(named, settings.cwd);
    // The home folder, or one above it, is no project: any file there may hold secrets.
    const isSecret = isTargetSecret || isOnlyLinkSecret || isWithin(home, root);
    if (isSecret || !isWithin(real, root)) {
      const heading = ctx.session.wording.wants[isSecret ? "readSecret" : "readOutside"];
      // A rule sees a link under its secret name, because its target's name may look harmless.
      const command = `read_file ${quote(isOnlyLinkSecret ? named : real)}`;
      await approve(ctx, { heading, subject: real, command, rule: { text: command, exact: true } });
    }
    try {
      const { lines, note } = await readRange(real, start ?? 1, end, ctx.signal, masker.forStream());
      const content = [...lines, ...(note ? [`[${note}]`] : [])].join("\n");
      const flaw = content.includes("\ufffd") ? ", with bytes that are not valid text" : "";
      return { content: content || "[no text]", summary: `${lines.length} line(s)${flaw}` };
    } catch (error) {
      throw new Error(`cannot read ${path}: ${reasonOf(error)}`);
    }
  },
});
