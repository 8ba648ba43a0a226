"use strict";
// Every string from the run reaches the page as a text node, never as HTML.

let parsed;
const data = () => (parsed ??= JSON.parse(document.getElementById("data").textContent));

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// A text joins the page only when it is opened: a large run holds megabytes of prompts.
function fold(label, text, className = "") {
  const size = element("span", "aside", `${text.length.toLocaleString("en")} characters`);
  const summary = element("summary", className, element("span", "title", label), size);
  summary.dataset.stop = "";
  const node = element("details", "fold", summary);
  node.addEventListener("toggle", () => node.append(element("pre", "", text)), { once: true });
  return node;
}

function stepBody({ facts, prompt, calls, result }) {
  const textOf = (key) => data().texts[key] ?? "(not kept: this run is past the size limit of a trace)";
  const opening = (text) => text.trimStart().slice(0, 120).split("\n")[0];
  const groups = {
    Prompt: prompt.map(textOf).map((text) => fold(opening(text), text)),
    "Tool calls": calls.map(({ call, result, error }) =>
      error ? fold(`${call} (error)`, error, "failed") : fold(call, textOf(result)),
    ),
    Result: result ? [fold(result.slice(0, 200).replace(/\s+/g, " "), result)] : [],
  };
  const rows = [...Object.entries(facts).map(([label, text]) => [label, [text]]), ...Object.entries(groups)];
  const cells = rows
    .filter(([, content]) => content.length)
    .flatMap(([label, content]) => [element("dt", "", label), element("dd", "", ...content)]);
  return element("dl", "facts", ...cells);
}

for (const step of document.querySelectorAll(".step")) {
  const fill = () => step.firstElementChild.after(stepBody(data().steps[step.id]));
  step.addEventListener("toggle", fill, { once: true });
}

for (const input of document.querySelectorAll("[data-filter]")) {
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    const rows = [...document.getElementById(input.dataset.filter).children];
    for (const row of rows) {
      const text = (row.querySelector("summary") ?? row).textContent.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    document.getElementById(`${input.dataset.filter}-count`).value = input.value ? `${shown} of ${rows.length}` : "";
  });
}

function reveal(hash) {
  const step = document.getElementById(hash.slice(1));
  if (!step?.matches(".step")) return;
  for (let node = step; node; node = node.parentElement.closest(".step")) {
    Object.assign(node, { open: true, hidden: false });
  }
  setTimeout(() => step.firstElementChild.focus()); // after the browser's own jump, which moves the focus
}
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
reveal(location.hash);

document.getElementById("theme").addEventListener("click", () => {
  const page = document.documentElement;
  const dark = page.dataset.theme ? page.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  page.dataset.theme = dark ? "light" : "dark";
});

function move(selector, forward) {
  const stops = [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
  const side = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const ahead = stops.filter((node) => document.activeElement.compareDocumentPosition(node) & side);
  (ahead.at(forward ? 0 : -1) ?? stops.at(forward ? 0 : -1))?.focus();
}

const ACTIONS = {
  j: () => move("[data-stop]", true),
  k: () => move("[data-stop]", false),
  "/": () => move("[data-filter]", true),
};
for (const control of document.querySelectorAll("[data-key]")) ACTIONS[control.dataset.key] = () => control.click();

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input")) {
    if (event.key === "Enter") move("[data-stop], .scroll", true);
  } else if (ACTIONS[event.key] && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    ACTIONS[event.key]();
  }
});
