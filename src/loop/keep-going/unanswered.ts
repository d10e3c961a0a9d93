import type { Data } from "../../chat/message.js";
import { LIMITS } from "../../system/limits.js";
import { clip } from "../../system/text/clip.js";
import { copyOf } from "../../system/text/plain-text.js";
import { formatDateTime } from "../../system/time/duration.js";
import type { News } from "../tick.js";

/** News that the user has been shown and the model has not. It fits in one request, however long the outage. */
export interface Unanswered {
  /** The changes before the latest, oldest first. */
  earlier: string;
  /** The latest as a model would get it, and as it will join `earlier`. */
  data: Data[];
  latest: string;
  /** Not all of it is a first look. */
  hasChange: boolean;
  isDiff: boolean;
}

const ROOM = LIMITS.output / 2;

export function withNews(before: Unanswered | undefined, news: News): Unanswered {
  const text = news.change ?? news.data.map((data) => data.text).join("");
  return {
    earlier: before ? copyOf(clip(before.earlier + before.latest, ROOM)) : "",
    data: news.data.map(({ source, text: whole }) => ({ source, text: whole })),
    latest: `[${formatDateTime(new Date())}]\n${clip(text, ROOM)}`,
    hasChange: Boolean(before?.hasChange) || news.change !== undefined,
    isDiff: Boolean(news.isDiff),
  };
}

export function asNews({ earlier, data, latest, hasChange, isDiff }: Unanswered): News {
  const missed = earlier ? [{ source: "what came earlier, while you could not be reached", text: earlier }] : [];
  return { data: [...missed, ...data], change: hasChange ? earlier + latest : undefined, isDiff };
}
