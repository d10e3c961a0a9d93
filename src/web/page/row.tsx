import { useEffect } from "preact/hooks";
import { joined } from "../../messages/joined.js";
import { describeHindrance, describePace, describeWhy, formatProgress } from "../../messages/loop.js";
import { describeBlip, describeFailure, describeSubject, describeTiming } from "../../messages/status.js";
import { describeRun } from "../../messages/summary.js";
import { describeTotals } from "../../messages/usage.js";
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
  const classes = ["row", loop.state, facts.verdict, facts.modelLimit && "limited", isFailing(loop) && "failing"];
  return (
    <li class={joined(classes, " ")} data-loop={id}>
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
      <Latest loop={loop} />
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

/** Shows the latest news, and then any unconfirmed change, and any failure that still lasts or has just ended. */
function Latest({ loop }: { loop: ShownLoop }) {
  const { last, facts } = loop;
  const { latest } = facts;
  const blip = describeBlip(w, loop);
  const failure = describeFailure(w, facts);
  const hasRecovered = last?.result === "failed" && latest?.result !== "failed" && !facts.isFailing;
  return (
    <>
      {latest && (
        <p class={latest.result === "failed" ? "last failed" : "last"}>
          {timeOf(latest.at)} {describeRun(w, latest)}
        </p>
      )}
      {blip && <p class="why">{blip}</p>}
      {failure && <p class="why">{failure}</p>}
      {hasRecovered && (
        <p class="facts">
          {timeOf(last.at)} {w.panel.recoveredFrom} {describeRun(w, last)}
        </p>
      )}
    </>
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
  const { usage, failed } = loop;
  const facts = [
    describePace(w, loop.facts.pace),
    w.done(formatProgress(loop)),
    failed > 0 && w.failed(failed),
    usage.requests > 0 && describeTotals(w, usage),
    state.connection === "live" && describeTiming(w, loop, w.panel.nextIn),
  ];
  return joined(facts, " · ");
}

function describeNote({ state, facts }: ShownLoop): string {
  const why = describeWhy(w, facts);
  return state === "paused" ? w.panel.pausedBecause(why) : joined([why, describeHindrance(w, facts)], " · ");
}
