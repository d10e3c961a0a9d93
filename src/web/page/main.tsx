import { type FunctionComponent, render } from "preact";
import { useState } from "preact/hooks";
import type { FillModule, Slot } from "../../api.js";
import { formatTime } from "../../system/time/duration.js";
import type { View } from "../view.js";
import { mayAskToNotify, startAlerts } from "./alerts.js";
import { call } from "./api.js";
import { StartControls } from "./form.js";
import { Rows } from "./rows.js";
import { keepScrollAnchored } from "./scroll-anchor.js";
import { Signpost } from "./signpost.js";
import { FillContainer } from "./slot.js";
import { state, stayConnected, useUpdates } from "./store.js";
import { chooseWords, w } from "./words.js";

const BUILT_IN: Record<Slot, FunctionComponent> = { "loop.registration": StartControls, "loop.items": Rows };

const asFill = (Component: FunctionComponent): FillModule => ({
  default(element) {
    render(<Component />, element as HTMLElement);
    return () => render(null, element as HTMLElement);
  },
});

function SlotView({ name }: { name: Slot }) {
  const fills = state.view.fills.filter(({ slot }) => slot === name);
  return (
    <div class="slot" data-slot={name}>
      <FillContainer id="loopchat" load={async () => asFill(BUILT_IN[name])} />
      {fills.map(({ id, path }) => (
        <FillContainer key={path} id={id} load={() => import(path)} />
      ))}
    </div>
  );
}

function Page() {
  useUpdates();
  const [mayAsk, setMayAsk] = useState(mayAskToNotify);
  const { connection, updatedAt } = state;
  const hasLoops = state.view.loops.length > 0;
  // The buttons stay through a lost connection, or the header could change its height and move the form.
  const showsButtons = updatedAt !== undefined && connection !== "ended";
  const ask = () => Notification.requestPermission().then(() => setMayAsk(mayAskToNotify()));
  return (
    <main>
      <header>
        <img src="/icon.svg" alt="" width="22" height="22" />
        <h1>
          loopchat <span>{w.panel.activity}</span>
        </h1>
        {showsButtons && (
          <button type="button" onClick={() => document.getElementById("interval")?.focus()}>
            {w.panel.form.title}
          </button>
        )}
        {mayAsk && showsButtons && (
          <button type="button" onClick={ask}>
            {w.panel.allowNotifications}
          </button>
        )}
      </header>
      <section aria-labelledby="loops" data-connection={connection} hidden={!updatedAt}>
        <div class="title">
          <h2 id="loops">{w.panel.loops}</h2>
          {updatedAt && <Signpost />}
        </div>
        <div class="panes">
          <div class="list">
            <SlotView name="loop.items" />
          </div>
          <SlotView name="loop.registration" />
        </div>
      </section>
      <div role="status">
        {connection !== "live" && (
          <p>
            {w.panel.connection[connection]} {updatedAt && hasLoops && w.panel.asOf(formatTime(updatedAt))}
          </p>
        )}
      </div>
    </main>
  );
}

const firstView = await call<View>("view").catch(() => undefined);
await chooseWords(firstView?.language);
keepScrollAnchored();
render(<Page />, document.body);
startAlerts();
// The page reloads on a new token, because a browser does not reload when only the address's fragment changes.
addEventListener("hashchange", () => location.reload());
stayConnected();
