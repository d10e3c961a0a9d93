import type { IncomingMessage } from "node:http";
import type { Session } from "../api.js";
import type { LoopInfo } from "../events/events.js";
import type { Wording } from "../messages/en.js";
import { messageOf } from "../system/failure.js";
import { asObject, asText } from "../system/json.js";
import { oneLine } from "../system/text/plain-text.js";
import { HttpError, readArgs } from "./guard.js";

const ACTIONS = ["stop", "pause", "resume", "run"] as const;

/** Answers a request under /api/loops or /api/launchers. Returns undefined for any other. */
export async function answer(session: Session, wording: Wording, request: IncomingMessage, url: URL): Promise<unknown> {
  const [collection, name, action, extra] = url.pathname.split("/").slice(2);
  const route = [request.method, collection, name && "ID", action && "ACTION", extra].filter(Boolean).join(" ");
  switch (route) {
    case "GET loops":
      return session.loops.list({ ended: url.searchParams.has("ended") });
    case "GET loops ID":
      return withHistory(session, findLoop(session, name), Number(url.searchParams.get("from")));
    case "POST loops":
    case "POST launchers ID":
      return start(session, wording, name, await readArgs(request));
    case "POST loops ID ACTION":
      return act(session, wording, name, action);
    default:
      return undefined;
  }
}

function findLoop({ loops }: Session, name: string | undefined): LoopInfo {
  const all = loops.list({ ended: true });
  const named = all.filter((info) => info.name !== undefined && encodeURIComponent(info.name) === name);
  const live = named.filter(({ state }) => state !== "ended");
  const byId = all.find(({ id }) => `${id}` === name);
  if (!byId && live.length > 1) throw new HttpError(409, `several loops are named "${name}"; give an id`);
  const info = byId ?? live[0] ?? named.at(-1);
  if (!info) throw new HttpError(404, `no loop "${name}"`);
  return info;
}

function withHistory({ loops }: Session, info: LoopInfo, from: number) {
  const history = loops.history(info.id).filter(({ iteration }) => iteration >= (from || 0));
  return { ...info, history };
}

/** Starts a loop through the launcher called `name`, or as a plain loop if there is no name. */
async function start(session: Session, wording: Wording, name: string | undefined, args: string): Promise<LoopInfo> {
  const { loops, launchers } = session;
  const launcher = launchers.list().find(({ id }) => encodeURIComponent(id) === name);
  if (name && !launcher) throw new HttpError(404, `no launcher "${name}"`);
  const info = await orRefuse(launcher ? launchers.launch(launcher.id, args) : loops.start(args));
  session.notice(wording.fromPanel(oneLine(info.line, 200)));
  return info;
}

async function act(session: Session, wording: Wording, name: string | undefined, action: string | undefined) {
  const verb = ACTIONS.find((known) => known === action);
  if (!verb) return undefined;
  const info = findLoop(session, name);
  if (info.state === "ended" && verb === "stop") return info;
  if (info.state === "ended") throw new HttpError(409, `loop ${info.id} has ended`);
  const { noExtraTick } = info.facts;
  if (verb === "run" && noExtraTick) throw new HttpError(409, wording.noExtraTick[noExtraTick](info.id));
  session.notice(wording.fromPanel(`/loop ${verb} ${info.id}`));
  await orRefuse(session.loops[verb](info.id));
  return findLoop(session, `${info.id}`);
}

const orRefuse = <T>(work: Promise<T>) =>
  work.catch((error) => {
    throw new HttpError(400, messageOf(error), asText(asObject(error).about) || undefined);
  });
