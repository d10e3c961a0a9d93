import { useEffect } from "preact/hooks";
import { describePace, describeRun, describeWait, describeWhy, formatProgress, joined } from "../../messages/loop.js";
import { describeSubject } from "../../messages/status.js";
import { describeTotals } from "../../messages/usage.js";
import { formatWait } from "../../system/time/duration.js";
import type { ShownLoop } from "../view.js";
import { call } from "./api.js";
import { History, timeOf } from "./history.js";
import { ProblemText, useRequest } from "./request.js";
import { refresh, state } from "./store.js";
import { Strip } from "./strip.js";
import { w } from "./words.js";

export const isFailing = ({ state, facts }: ShownLoop): boolean => facts.isFailing && state !== "ended";

interface RowProps {
  loop: ShownLoop;
  isOpen: boolean;
  /** No row below this one is open. */
  isLastOpen: boolean;
  onToggle(): void;
}

export function Row({ loop, isOpen, isLastOpen, onToggle }: RowProps) {
  const { id, facts } = loop;
  const isLive = loop.state !== "ended";
  const note = describeNote(loop);
  return (
    <li class={joined(["row", loop.state, facts.verdict, isFailing(loop) && "failing"], " ")} data-loop={id}>
      <div class="head">
        <h3>
          <button type="button" aria-expanded={isOpen} onClick={onToggle}>
            <span class="id">#{id}</span> {describeSubject(loop, 200)}
          </button>
        </h3>
        <span class="state">{describeState(loop)}</span>
      </div>
      <p class="facts">{describeFacts(loop)}</p>
      {note && <p class="why">{note}</p>}
      <Last loop={loop} />
      {(isOpen || isLive) && (
        <div class="foot">
          <Strip marks={loop.strip} />
          {isLive && <Actions loop={loop} />}
        </div>
      )}
      {isOpen && <History loop={loop} mayGrow={isLastOpen} />}
    </li>
  );
}

function Last({ loop: { last, facts } }: { loop: ShownLoop }) {
  if (!last) return null;
  const hasFailed = last.result === "failed";
  return (
    <p class={hasFailed && facts.isFailing ? "last failed" : "last"}>
      {timeOf(last.at)} {hasFailed && !facts.isFailing && `${w.panel.recoveredFrom} `}
      {describeRun(w, last)}
    </p>
  );
}

function Actions({ loop }: { loop: ShownLoop }) {
  const { id, facts } = loop;
  const { problem, send, dismiss } = useRequest();
  const isPausedOrWillBe = loop.state === "paused" || facts.isPausing;
  useEffect(dismiss, [isPausedOrWillBe]);

  const button = (action: "stop" | "pause" | "resume" | "run") => {
    const act = async ({ detail: clicks }: MouseEvent) => {
      // The second click of a double click is ignored, because another button may be under the pointer by then.
      if (clicks > 1) return;
      await send(() => call(`loops/${id}/${action}`, {}));
      void refresh();
    };
    const label = w.panel.actions[action];
    return (
      <button type="button" class={action} aria-label={`${label} #${id}`} onClick={act}>
        {label}
      </button>
    );
  };
  return (
    <>
      <div class="actions">
        {!facts.noExtraTick && button("run")}
        {button(isPausedOrWillBe ? "resume" : "pause")}
        {button("stop")}
      </div>
      <ProblemText problem={problem} />
    </>
  );
}

function describeState(loop: ShownLoop): string {
  const { verdict } = loop.facts;
  if (verdict) return `${w.states.ended} · ${w.panel.verdicts[verdict]}`;
  return isFailing(loop) && loop.state !== "paused" ? w.panel.failing : w.states[loop.state];
}

function describeFacts(loop: ShownLoop): string {
  const { nextAt, usage, failed } = loop;
  const wait = Date.parse(nextAt ?? "") - Date.now();
  const countdown = wait > 0 ? w.panel.nextIn(formatWait(wait)) : w.dueNow;
  const facts = [
    describePace(w, loop.facts.pace),
    w.done(formatProgress(loop)),
    failed > 0 && w.failed(failed),
    usage.requests > 0 && describeTotals(w, usage),
    nextAt && state.connection === "live" && countdown,
  ];
  return joined(facts, " · ");
}

function describeNote({ state, facts }: ShownLoop): string {
  const why = describeWhy(w, facts);
  return state === "paused" ? w.panel.pausedBecause(why) : why || describeWait(w, facts);
}
