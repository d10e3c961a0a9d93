import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { LoopInfo } from "../../events/events.js";
import { call } from "./api.js";
import { argsOf, BLANK, type Field, fieldsAbout, type Values } from "./fields.js";
import { ProblemText, useRequest } from "./request.js";
import { launch } from "./slot.js";
import { state, useUpdates } from "./store.js";
import { w } from "./words.js";

const DOUBLE_CLICK_MS = 1000;

/** Shows the form of the built-in loop, and a simple form for each launcher that has none of its own. */
export function StartControls() {
  useUpdates();
  const { launchers, fills } = state.view;
  const plain = launchers.filter(
    ({ id }) => !fills.some((fill) => fill.slot === "loop.registration" && fill.id === id),
  );
  return (
    <>
      <LoopForm />
      {plain.map(({ id, label }) => (
        <LauncherForm key={id} id={id} label={label} />
      ))}
    </>
  );
}

/** Manages a form whose values survive a reload, and which is sent only once on a double submit. */
function useForm<T extends Record<string, string>>(name: string, blank: T, start: (values: T) => Promise<LoopInfo>) {
  const [values, setValues] = useState<T>(() => ({ ...blank, ...JSON.parse(sessionStorage.getItem(name) ?? "{}") }));
  useEffect(() => sessionStorage.setItem(name, JSON.stringify(values)), [values]);
  const { problem, send, dismiss } = useRequest();
  const [startedId, setStartedId] = useState<number>();
  const isBusy = useRef(false);
  const startedAt = useRef(-Infinity);

  const onSubmit = async (event: Event) => {
    event.preventDefault();
    const isDoubleSubmit = values === blank && performance.now() - startedAt.current < DOUBLE_CLICK_MS;
    if (isBusy.current || isDoubleSubmit) return;
    isBusy.current = true;
    setStartedId(undefined);
    const hasStarted = await send(async () => setStartedId((await start(values)).id));
    isBusy.current = false;
    if (!hasStarted) return;
    startedAt.current = performance.now();
    setValues((now) => (now === values ? blank : now));
  };
  const set = (field: keyof T, value: string) => {
    setValues((old) => ({ ...old, [field]: value }));
    setStartedId(undefined);
    const concerned: (keyof T)[] = fieldsAbout(problem?.about);
    if (concerned.length === 0 || concerned.includes(field)) dismiss();
  };
  return { values, set, problem, startedId, onSubmit };
}

const Submit = ({ startedId }: { startedId: number | undefined }) => (
  <div class="submit">
    <button type="submit">{w.panel.form.start}</button>
    <span aria-live="polite">{startedId && w.panel.started(startedId)}</span>
  </div>
);

const startLoop = (values: Values) => call<LoopInfo>("loops", { args: argsOf(values) });

function LoopForm() {
  const { values, set, problem, startedId, onSubmit } = useForm("form", BLANK, startLoop);
  const words = w.panel.form;
  const [faulty] = fieldsAbout(problem?.about);
  useEffect(() => {
    if (!problem) return;
    if (faulty) document.getElementById(faulty)?.focus();
    document.getElementById("problem")?.scrollIntoView({ block: "nearest" });
  }, [problem]);
  const problemAt = (name: Field | undefined) => faulty === name && <ProblemText problem={problem} id="problem" />;
  const validity = (name: Field) => ({
    "aria-invalid": faulty === name,
    "aria-describedby": faulty === name ? "problem" : undefined,
  });

  const field = (name: Field, label: string, placeholder: string, before?: ComponentChildren) => (
    <div class="field">
      <label for={name}>{label}</label>
      <div>
        {before}
        <input
          id={name}
          value={values[name]}
          placeholder={placeholder}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          {...validity(name)}
          onInput={({ currentTarget }) => set(name, currentTarget.value)}
        />
      </div>
      {problemAt(name)}
    </div>
  );
  const choice = (name: Field, label: string, options: Record<string, string>) => (
    <select aria-label={label} value={values[name]} onInput={({ currentTarget }) => set(name, currentTarget.value)}>
      {Object.entries(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  const check = (name: "noise" | "drift" | "notify" | "keepGoing") => (
    <div class="field">
      <label class="check">
        <input
          id={name}
          type="checkbox"
          checked={Boolean(values[name])}
          {...validity(name)}
          onInput={({ currentTarget }) => set(name, currentTarget.checked ? "on" : "")}
        />
        {words[name]}
      </label>
      {problemAt(name)}
    </div>
  );
  return (
    <form class="card" onSubmit={onSubmit}>
      <h3>{words.title}</h3>
      {field("interval", words.interval, "30s, 5m, 30s..10m")}
      {field("body", words.body, words.bodyExample)}
      {field("command", words.command, "kubectl get pods", choice("source", words.sourceKind, words.sources))}
      {field("condition", words.condition, "", choice("stop", words.stopKind, words.stops))}
      {field("confirm", words.confirm, "3")}
      {field("name", words.name, "shop.test")}
      {check("noise")}
      {check("drift")}
      {check("notify")}
      {check("keepGoing")}
      <code class="line-made">/loop {previewOf(values)}</code>
      <Submit startedId={startedId} />
      {problemAt(undefined)}
    </form>
  );
}

/** Previews the /loop line. An error is shown only on submit, because the field may be half typed. */
function previewOf(values: Values): string {
  try {
    return argsOf(values);
  } catch {
    return "…";
  }
}

const NO_ARGS = { args: "" };

function LauncherForm({ id, label }: { id: string; label: string }) {
  const { values, set, problem, startedId, onSubmit } = useForm(`launcher ${id}`, NO_ARGS, ({ args }) =>
    launch(id, args),
  );
  return (
    <form class="card" onSubmit={onSubmit}>
      <h3>{id}</h3>
      <label class="field">
        {label}
        <input value={values.args} onInput={({ currentTarget }) => set("args", currentTarget.value)} />
      </label>
      <Submit startedId={startedId} />
      <ProblemText problem={problem} />
    </form>
  );
}
