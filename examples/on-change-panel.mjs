// The browser's half of on-change.mjs: its own start control, in the panel.

/** @param {import("loopchat").PanelClient} client */
export default function startControl(element, client) {
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const file = make("input", { required: true, placeholder: "build.log" });
  const status = make("p", { className: "facts", role: "status" });
  const form = make(
    "form",
    { className: "card" },
    make("h3", {}, "When a file changes"),
    make("label", { className: "field" }, "File", file),
    status,
    make("button", { type: "submit" }, "Watch the file"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    client.launch("on-change", file.value).then(
      ({ id }) => status.replaceChildren(`Started as loop ${id}.`),
      (error) => status.replaceChildren(error.message),
    );
  };
  element.append(form);
  return () => form.remove();
}
