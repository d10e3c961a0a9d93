import { createReadStream } from "node:fs";
import type { Outcome, ToolStatus, Usage } from "../../events/events.js";
import { reasonOf, usageError } from "../../system/failure.js";
import { asObject, isObject, parseJson } from "../../system/json.js";
import { readLines } from "../../system/text/text-file.js";
import type { Conversation } from "../conversation.js";
import type { Message } from "../message.js";

export const TRANSCRIPT_VERSION = 1;
const MAX_ENTRY_LENGTH = 1 << 28;

/**
 * The stored format. A line also has `v` and `time`. `start` holds the conversation from before the recording, and is
 * written again when another session has used the file. `aside` marks an entry that is not part of the conversation.
 */
export type TranscriptEntry = { loop?: number } & (
  | { type: "start"; turns: Message[][] }
  | { type: "command"; text: string }
  | { type: "output"; command: string; text: string; exitCode: number | null; aside?: true }
  | { type: "prompt"; text: string; aside?: true }
  | { type: "tool"; name: string; subject: string; status: ToolStatus }
  | { type: "turn"; status: Outcome["status"]; error?: string; messages: Message[]; usage: Usage; aside?: true }
  | { type: "clear" }
);

/** Whether a file is a transcript. An empty file counts, as does one whose first line was cut by a crash. */
export function startsLikeTranscript(text: string): boolean {
  const line = text.trimStart().split("\n", 1).join("");
  const { v, type } = asObject(parseJson(line));
  const start = line.slice(0, 40).replace(/\s/g, "").slice(0, 5);
  return (typeof v === "number" && typeof type === "string") || '{"v":'.startsWith(start);
}

/** Replays a transcript into `conversation`, and returns the numbers of the lines that could not be read. */
export async function restore(path: string, conversation: Conversation): Promise<number[]> {
  const damaged: number[] = [];
  let number = 0;
  let started = false;
  try {
    for await (const line of readLines(createReadStream(path), MAX_ENTRY_LENGTH)) {
      number++;
      if (!line.trim()) continue;
      if (!started && !startsLikeTranscript(line)) throw new Error("it is not a loopchat transcript");
      started = true;
      const entry = asObject(parseJson(line));
      if (Number(entry.v) > TRANSCRIPT_VERSION)
        throw new Error(`its format (version ${entry.v}) needs a newer loopchat`);
      const wasReplayed = entry.v === TRANSCRIPT_VERSION && replay(entry as TranscriptEntry, conversation);
      if (!wasReplayed) damaged.push(number);
    }
  } catch (error) {
    throw usageError(`cannot resume ${path}: ${reasonOf(error)}`);
  }
  return damaged;
}

function replay(entry: TranscriptEntry, conversation: Conversation): boolean {
  if ("aside" in entry) return true;
  if (entry.type === "clear") conversation.clear();
  if (entry.type === "start") {
    if (!Array.isArray(entry.turns) || !entry.turns.every(isTurn)) return false;
    conversation.clear();
    conversation.turns = entry.turns;
  }
  if (entry.type === "output") {
    if (typeof entry.text !== "string") return false;
    conversation.attachOutput(entry.command, entry.text, entry.exitCode);
  }
  if (entry.type === "turn" && entry.status === "done") {
    if (!isTurn(entry.messages)) return false;
    conversation.turns.push(entry.messages);
    conversation.attachments.clear();
  }
  return true;
}

const isMessage = (value: unknown) =>
  isObject(value) && typeof value.content === "string" && (!value.calls || Array.isArray(value.calls));

const isTurn = (value: unknown) =>
  Array.isArray(value) && value.every(isMessage) && value[0]?.role === "user" && value.at(-1).role === "assistant";
