// The browser's half of on-change.mjs: its own start control, in the panel.

/** @param {import("loopchat").PanelClient} client */
export default function startControl(element, client) {
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const file = make("input", { required: true, placeholder: "build.log" });
  const status = make("p", { role: "status" });
  const button = make("button", { type: "submit" }, "Watch the file");
  const form = make(
    "form",
    { className: "card" },
    make("h3", {}, "When a file changes"),
    make("label", { className: "field" }, "File", file),
    button,
    status,
  );
  const show = (className, textContent) => Object.assign(status, { className, textContent });

  form.onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      const { id } = await client.launch("on-change", `"${file.value.trim()}"`);
      show("facts", `Started as loop ${id}.`);
      // The button stays off until another name is typed, so a double click starts one loop.
      form.reset();
    } catch (error) {
      show("problem", error.message);
      button.disabled = false;
    }
  };
  file.oninput = () => {
    show("facts", "");
    button.disabled = false;
  };
  element.append(form);
  return () => form.remove();
}
