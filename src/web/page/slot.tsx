import { useEffect, useRef, useState } from "preact/hooks";
import type { FillModule, PanelClient } from "../../api.js";
import type { LoopInfo } from "../../events/events.js";
import { messageOf } from "../../system/failure.js";
import { call } from "./api.js";
import { state, subscribe } from "./store.js";
import { w } from "./words.js";

export const launch = (id: string, args = "") => call<LoopInfo>(`launchers/${encodeURIComponent(id)}`, { args });

/** Mounts one fill in a slot, and shows any error from it in its place. */
export function FillContainer({ id, load }: { id: string; load(): Promise<FillModule> }) {
  const element = useRef<HTMLDivElement>(null);
  const [error, setError] = useState("");
  useEffect(() => {
    const cleanUps: (() => unknown)[] = [];
    const catchingErrors = async (step: () => unknown) => {
      try {
        await step();
      } catch (thrown) {
        setError(w.panel.fillFailed(id, messageOf(thrown)));
      }
    };
    const client: PanelClient = {
      loops: () => structuredClone(state.view.loops),
      subscribe(listener) {
        const unsubscribe = subscribe((event) => void catchingErrors(() => listener(event as never)));
        cleanUps.push(unsubscribe);
        return unsubscribe;
      },
      launch,
      stop: (loop) => call(`loops/${loop}/stop`, {}),
    };
    const container = element.current as HTMLElement;
    const mounted = catchingErrors(async () => {
      const cleanUp = await (await load()).default(container, client);
      if (typeof cleanUp === "function") cleanUps.push(() => cleanUp());
    });
    return () => void mounted.then(() => Promise.all(cleanUps.map(catchingErrors)));
  }, []);
  return (
    <div class="place" data-fill={id}>
      <div ref={element} hidden={Boolean(error)} />
      {error && <p class="problem">{error}</p>}
    </div>
  );
}
