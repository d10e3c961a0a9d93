import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../system/failure.js";
import { quote } from "../../system/text/words.js";
import { call, Refusal } from "./api.js";
import { launch } from "./slot.js";
import { state, useUpdates } from "./store.js";
import { w } from "./words.js";

const BLANK = {
  interval: "1m",
  body: "",
  source: "watch",
  command: "",
  stop: "until",
  condition: "",
  noise: "",
  notify: "",
};
type Values = typeof BLANK;

/** The field that each part of a line comes from. Any other error belongs to the prompt. */
const FIELDS: Record<string, keyof Values> = {
  interval: "interval",
  watch: "command",
  follow: "command",
  "ignore-noise": "command",
  until: "condition",
  "fail-on": "condition",
  "until-true": "condition",
};

function argsOf({ interval, body, source, command, stop, condition, noise, notify }: Values): string {
  const option = (name: string, value: string) =>
    value.trim() && `--${name}${value.startsWith("-") ? "=" : " "}${quote(value)}`;
  const text = body.trim();
  const words = [
    interval.trim() && quote(interval.trim()),
    option(source, command),
    noise && "--ignore-noise",
    option(stop, condition),
    notify && "--notify",
  ];
  // The prompt's first word must be taken neither for an option nor for the interval.
  const needsEnd = /^[-\p{Pd}−]/u.test(text) || (text && !interval.trim());
  return [...words, "--bg", needsEnd && "--", text].filter(Boolean).join(" ");
}

/** The form of the built-in loop, and a plain one for each launcher that brings none. */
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

function useSubmit(send: () => Promise<unknown>) {
  const [error, setError] = useState<{ text: string; about?: string }>();
  const [isBusy, setBusy] = useState(false);
  const onSubmit = async (event: Event) => {
    event.preventDefault();
    if (isBusy) return;
    setBusy(true);
    const failed = (thrown: unknown) => ({
      text: messageOf(thrown).split("\n")[0] as string,
      about: thrown instanceof Refusal ? thrown.about : undefined,
    });
    setError(await send().then(() => undefined, failed));
    setBusy(false);
  };
  return { error, onSubmit };
}

function LoopForm() {
  const [values, setValues] = useState(BLANK);
  const { error, onSubmit } = useSubmit(async () => {
    await call("loops", { args: argsOf(values) });
    setValues(BLANK);
  });
  const words = w.panel.form;
  const faulty = error && (FIELDS[error.about ?? ""] ?? "body");
  const set = (name: keyof Values, value: string) => setValues((old) => ({ ...old, [name]: value }));

  const field = (name: keyof Values, label: string, placeholder: string, before?: ComponentChildren) => (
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
          aria-invalid={faulty === name}
          aria-describedby={faulty === name ? "problem" : undefined}
          onInput={({ currentTarget }) => set(name, currentTarget.value)}
        />
      </div>
      {faulty === name && (
        <p id="problem" class="problem" role="alert">
          {error?.text}
        </p>
      )}
    </div>
  );
  const choice = (name: keyof Values, label: string, options: Record<string, string>) => (
    <select aria-label={label} value={values[name]} onInput={({ currentTarget }) => set(name, currentTarget.value)}>
      {Object.entries(options).map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
  const check = (name: keyof Values, label: string) => (
    <label class="check">
      <input
        type="checkbox"
        checked={Boolean(values[name])}
        onInput={({ currentTarget }) => set(name, currentTarget.checked ? "on" : "")}
      />
      {label}
    </label>
  );
  return (
    <form class="card" onSubmit={onSubmit}>
      <h3>{words.title}</h3>
      {field("interval", words.interval, "30s, 5m, 30s..10m")}
      {field("body", words.body, words.bodyExample)}
      {field("command", words.command, "kubectl get pods", choice("source", words.sourceKind, words.sources))}
      {field("condition", words.condition, "", choice("stop", words.stopKind, words.stops))}
      {check("noise", words.noise)}
      {check("notify", words.notify)}
      <code class="line-made">/loop {argsOf(values)}</code>
      <button type="submit">{words.start}</button>
    </form>
  );
}

function LauncherForm({ id, label }: { id: string; label: string }) {
  const [args, setArgs] = useState("");
  const { error, onSubmit } = useSubmit(() => launch(id, args).then(() => setArgs("")));
  return (
    <form class="card" onSubmit={onSubmit}>
      <h3>{id}</h3>
      <label class="field">
        {label}
        <input
          value={args}
          aria-invalid={Boolean(error)}
          onInput={({ currentTarget }) => setArgs(currentTarget.value)}
        />
      </label>
      {error && (
        <p class="problem" role="alert">
          {error.text}
        </p>
      )}
      <button type="submit">{w.panel.form.start}</button>
    </form>
  );
}
