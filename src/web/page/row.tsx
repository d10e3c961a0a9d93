import { useEffect } from "preact/hooks";
import { joined } from "../../messages/joined.js";
import { completedTicks, describeHindrance, describePace, describeWhy, formatProgress } from "../../messages/loop.js";
import { describeBlip, describeFailure, describeSubject, describeTiming } from "../../messages/status.js";
import { describeOutage, describeRun } from "../../messages/summary.js";
import { describeTotals } from "../../messages/usage.js";
import { escapeInvisible } from "../../system/text/plain-text.js";
import { formatTime } from "../../system/time/duration.js";
import type { ShownLoop } from "../view.js";
import { call } from "./api.js";
import { History, timeOf } from "./history.js";
import { ProblemText, useRequest } from "./request.js";
import { useSteadyHeight } from "./steady-height.js";
import { refresh, state } from "./store.js";
import { Strip } from "./strip.js";
import { w } from "./words.js";

export const isFailing = ({ state, facts }: ShownLoop): boolean => facts.isFailing && state !== "ended";

interface RowProps {
  loop: ShownLoop;
  isOpen: boolean;
  /** No row below this one is open. */
  isLastOpen: boolean;
  /** The pointer is on the list, so the row must not shrink. */
  isHeld: boolean;
  onToggle(): void;
}

export function Row({ loop, isOpen, isLastOpen, isHeld, onToggle }: RowProps) {
  const { id, facts } = loop;
  const isLive = loop.state !== "ended";
  const note = describeNote(loop);
  const classes = ["row", loop.state, facts.verdict, facts.modelLimit && "limited", isFailing(loop) && "failing"];
  const top = useSteadyHeight<HTMLDivElement>(isOpen || isHeld);
  return (
    <li class={joined(classes, " ")} data-loop={id}>
      <div class="top" ref={top}>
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
        {isLive && facts.denied?.filter(canBeAllowed).map(deniedRowOf)}
        {(isOpen || isLive) && (
          <div class="foot">
            <Strip marks={loop.strip} />
            {isLive && <Actions loop={loop} />}
          </div>
        )}
      </div>
      {isOpen && <History loop={loop} mayGrow={isLastOpen} />}
    </li>
  );
}

/** No rule can be typed for a command that is not one plain line. */
const canBeAllowed = (command: string) => escapeInvisible(command) === command;

const deniedRowOf = (command: string) => (
  <p class="facts flawed" key={command}>
    {w.panel.toAllow(`/allow ${command}`)}
  </p>
);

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
        <p class={latest.result === "failed" || latest.gist?.check?.isFailing ? "last failed" : "last"}>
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
  const { verdict, failingSince } = loop.facts;
  if (verdict) return `${w.states.ended} · ${w.panel.verdicts[verdict]}`;
  if (failingSince && loop.state !== "paused") return describeOutage(w, failingSince);
  return isFailing(loop) && loop.state !== "paused" ? w.panel.failing : w.states[loop.state];
}

function describeFacts(loop: ShownLoop): string {
  const { usage, failed } = loop;
  const facts = [
    describePace(w, loop.facts.pace),
    w.done(formatProgress(loop)),
    failed > 0 && w.failed(failed),
    usage.requests > 0 && describeTotals(w, usage),
    state.connection === "live" && describeTiming(w, loop, (wait) => describeNext(loop, wait)),
  ];
  return joined(facts, " · ");
}

/** A loop that keeps to the clock, or has yet to start, says at what time it runs. */
function describeNext(loop: ShownLoop, wait: string): string {
  const hasSetTime = loop.facts.pace.kind === "cron" || loop.facts.pace.kind === "once" || completedTicks(loop) === 0;
  return hasSetTime && loop.state === "waiting"
    ? w.next(formatTime(new Date(loop.nextAt as string)), wait)
    : w.panel.nextIn(wait);
}

function describeNote({ state, facts }: ShownLoop): string {
  const why = describeWhy(w, facts);
  const outage = describeOutage(w, facts.failingSince);
  if (state === "paused") return joined([w.panel.pausedBecause(why), outage], " · ");
  return joined([why, state === "ended" && outage, describeHindrance(w, facts)], " · ");
}
