import type { Wording } from "../messages/en.js";
import { type DataBlock, type Message, outputAsData } from "./message.js";
import { TurnQueue } from "./turn-queue.js";

const MAX_ATTACHMENTS = 64;

export interface Attachment {
  data: DataBlock[];
  /** This note is shown when the attachment is sent with a prompt. */
  note?: string;
  /** The loop whose news this is, so that one note can name several loops. */
  loopId?: number;
}

/** Returns the notes to show for a prompt's attachments. Several loops share one note. */
export function notesOf(attachments: Attachment[], wording: Wording): string[] {
  const ids = attachments.flatMap(({ loopId }) => loopId ?? []).sort((one, other) => one - other);
  if (ids.length <= 1) return attachments.flatMap(({ note }) => note ?? []);
  const otherNotes = attachments.filter(({ loopId }) => loopId === undefined).flatMap(({ note }) => note ?? []);
  return [...otherNotes, wording.loopsAttached(ids.join(wording.punctuation.comma))];
}

/** The finished turns, oldest first, and the attachments that wait for the next prompt. */
export class Conversation {
  turns: Message[][] = [];
  hasDroppedTurns = false;
  readonly attachments = new Map<string, Attachment>();
  /** Turns run one at a time, so that each sees the one before it. */
  readonly turnQueue = new TurnQueue();

  /** Replaces an earlier attachment with the same key, so that a loop cannot pile them up. */
  attach(key: string, attachment: Attachment): void {
    this.attachments.delete(key);
    this.attachments.set(key, attachment);
    for (const oldest of [...this.attachments.keys()].slice(0, -MAX_ATTACHMENTS)) this.attachments.delete(oldest);
  }

  attachOutput(command: string, text: string, exitCode: number | null): void {
    if (text || exitCode !== null) this.attach(`$ ${command}`, { data: [outputAsData(command, text, exitCode)] });
  }

  commit(turn: Message[], droppedTurns: Message[][], sent: Attachment[]): void {
    const dropped = new Set(droppedTurns);
    this.turns = [...this.turns.filter((past) => !dropped.has(past)), turn];
    for (const [key, attachment] of this.attachments) if (sent.includes(attachment)) this.attachments.delete(key);
  }

  clear(): void {
    this.turns = [];
    this.hasDroppedTurns = false;
    this.attachments.clear();
  }
}
