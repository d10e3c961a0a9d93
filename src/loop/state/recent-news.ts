import type { Context } from "../../chat/context.js";
import type { DataBlock } from "../../chat/message.js";
import { secretFileIn } from "../../chat/tools/named-secrets.js";
import { en } from "../../messages/en.js";
import { joined } from "../../messages/joined.js";
import { LIMITS } from "../../system/limits.js";
import { fairShare } from "../../system/text/fair-share.js";
import { oneLine } from "../../system/text/plain-text.js";
import { formatDateTime, now } from "../../system/time/duration.js";
import { describeBlips } from "../history/quiet.js";
import { shellTextOf } from "../parse/spec.js";
import { describeOutages, describeRows, type Fitted, isRecent, localTime } from "./recent-lines.js";
import { type SavedLoop, savedLoopsIn } from "./saved-loops.js";

// Summarizes the recent news of the loops in the --state folder, in limited space, for a question such as "what
// happened?".

const MAX_BYTES = LIMITS.output / 2;
const MAX_RECENT_LOOPS = 50;
/** A few loops that have not run for a day are included too, in case the question comes after a weekend. */
const MAX_OLD_LOOPS = 3;
/** The space reserved for a loop's subject, its status, its blips, and the lines that say what is left out. */
const FRAME_BYTES = 400;
/** Outages get their space first, but leave some for the rows. */
const OUTAGES_SHARE = 0.75;

export async function attachRecentNews(ctx: Context, dir: string): Promise<void> {
  const all = savedLoopsIn(ctx, dir).filter(({ saved }) => !saved.isPrivate && saved.history.length > 0);
  const latestFirst = all.toSorted((one, other) => lastTickOf(other).localeCompare(lastTickOf(one)));
  const recentCount = latestFirst.filter((loop) => isRecent(lastTickOf(loop))).length;
  const chosen = latestFirst.slice(0, Math.min(MAX_RECENT_LOOPS, recentCount + MAX_OLD_LOOPS));
  if (chosen.length === 0) return;

  const inSavedOrder = all.filter((loop) => chosen.includes(loop));
  const loops = await Promise.all(inSavedOrder.map((loop) => withoutSecretOutput(ctx, loop)));
  const room = MAX_BYTES - loops.length * FRAME_BYTES;
  const outages = fitAll(loops, OUTAGES_SHARE * room, (loop, bytes) =>
    describeOutages(loop.saved.observed.outages?.all, loop.isRunning ? now() : lastTickOf(loop), bytes),
  );
  const roomLeft = outages.reduce((left, { text }) => left - Buffer.byteLength(text), room);
  const rows = fitAll(loops, roomLeft, ({ saved }, bytes) => describeRows(saved.history, bytes));
  const blocks = loops.map((loop, index) => blockOf(loop, outages[index]?.text, rows[index]?.text));
  const others = latestFirst.slice(chosen.length);
  const data = [...blocks, ...describeOthers(others)];
  const { wording } = ctx.session;
  const isCut = others.length > 0 || [...outages, ...rows].some((part) => part.isCut);
  const note = wording.newsAttached(chosen.length) + (isCut ? `\n${wording.newsWasCut}` : "");
  ctx.conversation.attach("remembered loops", { data, note });
}

/** Of a loop that names a secret file, only the model's answers stay, and the times of its news and its outages. */
async function withoutSecretOutput({ session }: Context, loop: SavedLoop): Promise<SavedLoop> {
  const { saved } = loop;
  const place = { children: session.children, settings: { ...session.settings, cwd: saved.folder } };
  const file = await secretFileIn(shellTextOf(saved.commands, saved.prompt, saved.callsModel), place);
  if (!file) return loop;
  const text = en.staysOutOfPrompt(file);
  const history = saved.history.map((row) => {
    const answer = row.usage.requests > 0 ? row.answer : "";
    return { ...row, text, gist: undefined, change: "", answer };
  });
  const { outages } = saved.observed;
  const observed = { outages: outages && { ...outages, all: outages.all.map((one) => ({ ...one, reason: text })) } };
  const ending = saved.run.ending && { ...saved.run.ending, why: "" };
  return { ...loop, saved: { ...saved, history, observed, run: { ...saved.run, ending } } };
}

function describeOthers(others: SavedLoop[]): DataBlock[] {
  const [latest] = others;
  if (!latest) return [];
  const text = `${others.length} more loop(s) are left out. None of them has run since ${localTime(lastTickOf(latest))}.`;
  return [{ source: "other loops", text }];
}

/** Describes each loop within `bytes` in all. Space that a quiet loop does not use goes to the busy ones. */
function fitAll(loops: SavedLoop[], bytes: number, describe: (loop: SavedLoop, bytes: number) => Fitted): Fitted[] {
  const sizes = loops.map((loop) => Buffer.byteLength(describe(loop, Infinity).text));
  const share = fairShare(sizes, bytes);
  return loops.map((loop, index) => describe(loop, (sizes[index] as number) <= share ? Infinity : share));
}

function blockOf(loop: SavedLoop, outages?: string, rows?: string): DataBlock {
  const { saved, isRunning } = loop;
  const lastDay = saved.history.filter(({ lastAt }) => isRecent(lastAt));
  const ending = saved.run.ending ? `has ended. ${oneLine(saved.run.ending.why, 100)}`.trim() : "was cut off";
  const status = `It last ran at ${localTime(lastTickOf(loop))}, and ${isRunning ? "is still running" : ending}`;
  const commands = saved.commands.map((command) => `\`${command}\``);
  const subject = oneLine([saved.name && `"${saved.name}"`, ...commands, saved.prompt].join(" "), 150);
  const source = `history of the loop ${subject}; local time is now ${formatDateTime(new Date())}`;
  return { source, text: joined([outages, rows, describeBlips(en, lastDay, formatDateTime), status], "\n") };
}

function lastTickOf({ saved }: SavedLoop): string {
  const times = saved.history.map(({ lastAt }) => lastAt);
  return times.sort().at(-1) ?? saved.savedAt;
}
