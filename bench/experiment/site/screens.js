// The pages that a participant reads. All text goes in through textContent, so none of it is ever markup.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A finger that is still tapping, or a key that is still held, must not press what appears under it. */
const SETTLING_MS = 300;
const RIGHT_TO_LEFT = /^(ar|arc|ckb|dv|fa|he|ks|nqo|prs|ps|sd|syr|ug|ur|yi)($|[-_](?!latn|deva))|[-_](arab|hebr|adlm)/i;
const paragraphs = (texts) => [texts].flat(2).map((text) => (text instanceof Node ? text : element("p", { textContent: text, dir: "auto" })));
// Each part has its own direction, so that an id in Arabic letters does not swap places with the age.
const dotted = (parts) => element("span", {}, ...parts.filter(Boolean).flatMap((part) => [" \u00b7 ", element("bdi", {}, part)]).slice(1));
const whose = ({ participant, age, group, pilot }) => dotted([participant, age, group, pilot && TEXTS.pilot]);

function showWhose(person) {
  document.querySelector(".whose").replaceChildren(whose(person));
}

function nameCard({ participant, age, group, started }) {
  const facts = [[TEXTS.participant, participant], [TEXTS.age, age], [TEXTS.group, group], [TEXTS.started, started?.slice(0, 16)]];
  const cells = facts.filter(([, value]) => value).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, element("bdi", {}, value))]);
  return element("dl", {}, ...cells);
}

/** Returns an empty screen. Whatever drew on the one before can no longer be seen or answered. */
function newScreen() {
  const screen = element("main");
  document.querySelector("main").replaceWith(screen);
  return screen;
}

/** Returns a labelled input for `page`. It complains in the lab's words, where the browser would use its own. */
function field(name, input, isValid, complaint) {
  const problem = element("span", { className: "problem", role: "alert" });
  const check = () => {
    problem.textContent = isValid() ? "" : complaint;
    return isValid();
  };
  return Object.assign(element("label", { dir: "auto" }, name, input, problem), { check });
}

/** Shows paragraphs and buttons, and returns the label of the one that is pressed. The first needs valid `fields`. */
function page(root, texts, labels = [], fields = []) {
  const buttons = labels.map((textContent) => element("button", { textContent, value: textContent, dir: "auto" }));
  const form = element("form", { className: "page", tabIndex: -1, autocomplete: "off" });
  form.append(...paragraphs(texts), ...fields, element("div", { className: "buttons" }, ...buttons));
  root.replaceChildren(form);
  // Space presses a button that has the focus. Where there is a choice or more to read, it must scroll.
  const isPlain = buttons.length === 1 && form.scrollHeight <= form.clientHeight;
  (form.querySelector("input, select") ?? (isPlain ? buttons[0] : form)).focus({ preventScroll: true });
  const opened = performance.now();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const label = event.submitter?.value ?? labels[0];
      if (performance.now() - opened < SETTLING_MS) return;
      if (label !== labels[0] || fields.map((field) => field.check()).every(Boolean)) resolve(label);
    });
  });
}
