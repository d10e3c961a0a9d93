import { useEffect, useRef, useState } from "preact/hooks";
import { completed, describePace, describeWhy, outOf } from "../../messages/loop.js";
import { describeSubject } from "../../messages/status.js";
import { describeTotals } from "../../messages/usage.js";
import { messageOf } from "../../system/failure.js";
import { formatTime, formatWait, SECOND } from "../../system/time/duration.js";
import { type Mark, STRIP_LENGTH, type View } from "../view.js";
import { call } from "./api.js";
import { History } from "./history.js";
import { refresh, state, useUpdates } from "./store.js";
import { w } from "./words.js";

type Loop = View["loops"][number];

const HEIGHTS = { quiet: 4, news: 14, failed: 20 };

export function Rows() {
  useUpdates();
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), SECOND / 2);
    return () => clearInterval(timer);
  }, []);
  const { loops } = state.view;
  if (loops.length > 0)
    return (
      <ul class="rows">
        {loops.map((loop) => (
          <Row key={loop.id} loop={loop} />
        ))}
      </ul>
    );
  return (
    <div class="empty">
      <p>{w.panel.empty}</p>
      <code>/loop --bg 30s --changes /git status</code>
    </div>
  );
}

function Row({ loop }: { loop: Loop }) {
  const { id, last } = loop;
  const why = describeState(loop);
  const [isOpen, setOpen] = useState(false);
  const [problem, setProblem] = useState("");
  const toggle = useRef<HTMLButtonElement>(null);
  const isPaused = loop.state === "paused";
  useEffect(() => setProblem(""), [isPaused]);
  const isLive = loop.state !== "ended";
  const isFailing = isLive && loop.strip.at(-1) === "failed";

  const button = (action: "stop" | "pause" | "resume" | "run") => {
    const act = async () => {
      // The button is about to go, and the keyboard's place with it.
      if (action === "stop") toggle.current?.focus();
      const remark = await call<Loop>(`loops/${id}/${action}`, {}).then(
        (info) => (action === "pause" && info.state === "running" ? w.willPause(id) : ""),
        messageOf,
      );
      setProblem(remark);
      void refresh();
    };
    const label = w.panel.actions[action];
    return (
      <button
        type="button"
        class={action}
        aria-label={`${label} #${id}`}
        disabled={action === "run" && isPaused}
        onClick={act}
      >
        {label}
      </button>
    );
  };
  return (
    <li class={`row ${loop.state} ${isFailing ? "failing" : ""}`} data-loop={id}>
      <div class="head">
        <h3>
          <button type="button" ref={toggle} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <span class="id">#{id}</span> {describeSubject(loop, 200)}
          </button>
        </h3>
        <span class="state">{isFailing && !isPaused ? w.panel.failing : w.states[loop.state]}</span>
      </div>
      <p class="facts">{describeFacts(loop)}</p>
      {why && <p class="why">{why}</p>}
      {last && (
        <p class={`last ${last.result}`}>
          <time dateTime={last.at}>{formatTime(new Date(last.at))}</time> {last.text}
        </p>
      )}
      {(isOpen || isLive) && (
        <div class="foot">
          <Strip marks={loop.strip} />
          {isLive && (
            <div class="actions">
              {button("run")}
              {button(isPaused ? "resume" : "pause")}
              {button("stop")}
            </div>
          )}
        </div>
      )}
      {problem && isLive && (
        <p class="why" role="alert">
          {problem}
        </p>
      )}
      {isOpen && <History id={id} line={loop.line} ticks={completed(loop)} isRunning={loop.state === "running"} />}
    </li>
  );
}

function describeFacts(loop: Loop): string {
  const { nextAt, usage, failed } = loop;
  const wait = Date.parse(nextAt ?? "") - Date.now();
  const countdown = wait > 0 ? w.panel.nextIn(formatWait(wait)) : w.dueNow;
  const facts = [
    describePace(w, loop.facts.pace),
    w.done(outOf(loop)),
    failed > 0 && w.failed(failed),
    usage.requests > 0 && describeTotals(w, usage),
    nextAt && countdown,
  ];
  return facts.filter(Boolean).join(" · ");
}

function describeState({ state, facts }: Loop): string {
  const why = describeWhy(w, facts);
  return state === "paused" ? w.panel.pausedBecause(why) : why;
}

/** Three paths, however many ticks. Height tells the kinds apart, as well as colour. */
function Strip({ marks }: { marks: Mark[] }) {
  const bars = (kind: Mark) =>
    marks.flatMap((mark, at) => (mark === kind ? `M${at * 5} 20h3v-${HEIGHTS[kind]}h-3z` : []));
  const quiet = bars("quiet");
  const news = bars("news");
  const failed = bars("failed");
  const label = w.panel.strip(quiet.length, news.length, failed.length);
  return (
    <svg class="strip" viewBox={`0 0 ${STRIP_LENGTH * 5} 21`} preserveAspectRatio="none" role="img" aria-label={label}>
      <title>{label}</title>
      <path class="base" d={`M0 20h${STRIP_LENGTH * 5}v1H0z`} />
      <path class="quiet" d={quiet.join("")} />
      <path class="news" d={news.join("")} />
      <path class="failed" d={failed.join("")} />
    </svg>
  );
}
