import { mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { SessionState } from "../chat/state.js";
import type { TranscriptEntry } from "../chat/transcript/format.js";
import { Recorder } from "../chat/transcript/recorder.js";
import { messageOf, usageError } from "../system/failure.js";
import { stateFolder } from "../system/folders.js";
import { now } from "../system/time/duration.js";

// Saves the conversations at a terminal, so that --continue can restore them.

const KEPT_CHATS = 20;
const CHAT = /^[\dTZ-]+\.\d+\.([\da-f]{12})\.jsonl$/;

const folderOf = ({ settings }: SessionState) => join(stateFolder(settings.env), "chats");

const folderHashOf = ({ settings }: SessionState) =>
  process.getBuiltinModule("node:crypto").createHash("sha256").update(settings.cwd).digest("hex").slice(0, 12);

/** Lists the saved chats, latest first. */
function chatsIn(folder: string): { path: string; folderHash: string }[] {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  const chats = names.flatMap((name) => {
    const folderHash = CHAT.exec(name)?.[1];
    const path = join(folder, name);
    return folderHash ? { path, folderHash, writtenAt: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 } : [];
  });
  return chats.sort((one, other) => other.writtenAt - one.writtenAt);
}

/** Returns the path of the latest chat in the session's working directory. */
export function latestChat(session: SessionState): string {
  const folderHash = folderHashOf(session);
  const latest = chatsIn(folderOf(session)).find((chat) => chat.folderHash === folderHash);
  if (!latest) throw usageError(`--continue: no chat has been kept for ${session.settings.cwd}`);
  return latest.path;
}

/** Returns a listener that saves the conversation from its first answer on, to `continued` or else to a new file. */
export function keepChat(session: SessionState, continued: string | undefined): (entry: TranscriptEntry) => void {
  const { conversation, masker, host } = session;
  const recorder = new Recorder(conversation, masker.mask, host.warn);
  let hasStarted = false;
  const start = () => {
    hasStarted = true;
    try {
      recorder.start(continued ?? newChat(session));
      if (!continued) recorder.write({ type: "start", turns: conversation.turns });
    } catch (error) {
      host.warn(`this chat is not kept: ${messageOf(error)}`);
    }
  };
  return (entry) => {
    const isTurn = entry.type === "turn" && entry.status === "done" && !entry.aside;
    const isTypedOutput = entry.type === "output" && !entry.aside && entry.loop === undefined;
    if (!isTurn && !isTypedOutput && entry.type !== "clear") return;
    if (!hasStarted && (isTurn || continued)) start();
    recorder.write(entry);
  };
}

/** Deletes the oldest chats to make room for a new one, and returns the new one's path. */
function newChat(session: SessionState): string {
  const folder = folderOf(session);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const { path } of chatsIn(folder).slice(KEPT_CHATS - 1)) rmSync(path, { force: true });
  const time = now().replace(/[:.]/g, "-");
  return join(folder, `${time}.${process.pid}.${folderHashOf(session)}.jsonl`);
}
