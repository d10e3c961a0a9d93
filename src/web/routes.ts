import type { IncomingMessage } from "node:http";
import type { Session } from "../api.js";
import type { Wording } from "../messages/en.js";
import { messageOf } from "../system/failure.js";
import { asObject, asText } from "../system/json.js";
import { oneLine } from "../system/text/plain-text.js";
import { HttpError, readArgs } from "./guard.js";

const ACTIONS = ["stop", "pause", "resume", "run"] as const;

/** Answers a request under /api/loops or /api/launchers, or else gives undefined. */
export async function answer(session: Session, wording: Wording, request: IncomingMessage, url: URL): Promise<unknown> {
  const [collection, name, action, extra] = url.pathname.split("/").slice(2);
  const route = [request.method, collection, name && "ID", action && "ACTION", extra].filter(Boolean).join(" ");
  const { loops, launchers } = session;
  const find = () => {
    const info = loops.list({ ended: true }).find(({ id }) => `${id}` === name);
    if (!info) throw new HttpError(404, `no loop "${name}"`);
    return info;
  };

  if (route === "GET loops") return loops.list({ ended: url.searchParams.has("ended") });
  if (route === "GET loops ID") {
    const [info, from] = [find(), Number(url.searchParams.get("from"))];
    return { ...info, history: loops.history(info.id).filter(({ iteration }) => !(iteration < from)) };
  }
  if (route === "POST loops" || route === "POST launchers ID") {
    const args = await readArgs(request);
    const launcher = name && launchers.list().find(({ id }) => encodeURIComponent(id) === name);
    if (name && !launcher) throw new HttpError(404, `no launcher "${name}"`);
    const info = await orRefuse(launcher ? launchers.launch(launcher.id, args) : loops.start(args));
    session.notice(wording.fromPanel(oneLine(info.line, 200)));
    return info;
  }
  const verb = ACTIONS.find((known) => known === action);
  if (route !== "POST loops ID ACTION" || !verb) return undefined;
  const info = find();
  const { id, state } = info;
  if (state === "ended" && verb === "stop") return info;
  if (state === "ended") throw new HttpError(409, `loop ${id} has ended`);
  session.notice(wording.fromPanel(`/loop ${verb} ${id}`));
  await orRefuse(loops[verb](id));
  return find();
}

const orRefuse = <T>(work: Promise<T>) =>
  work.catch((error) => {
    throw new HttpError(400, messageOf(error), asText(asObject(error).about) || undefined);
  });
