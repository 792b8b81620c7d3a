// What a participant sees. All text goes in through textContent, so none of it is ever markup.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const nextFrame = () => new Promise(requestAnimationFrame);
const pixels = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, `${value}px`]));
const imagePath = (name) => `images/${name}.png`;
const paragraphs = (texts) => [texts].flat().map((textContent) => element("p", { textContent, dir: "auto" }));

/** Paragraphs and buttons. Gives the label of the one that is pressed, once all `fields` are filled in. */
function page(root, texts, labels = [], fields = []) {
  const buttons = labels.map((textContent) => element("button", { textContent, value: textContent }));
  const form = element("form", { className: "page" }, ...paragraphs(texts), ...fields, element("div", { className: "buttons" }, ...buttons));
  root.replaceChildren(form);
  (form.querySelector("input, select") ?? buttons[0])?.focus({ preventScroll: true });
  // A finger that is still tapping, or a key that is still held, must not skip the page.
  const shown = performance.now();
  return new Promise((resolve) => {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (performance.now() - shown > 300) resolve(event.submitter?.value ?? labels[0]);
    });
  });
}

/** A question above a stage, on which one scene at a time is shown. */
class Stage {
  constructor(root) {
    const sentences = ["question", "remember", "right", "wrong"].filter((name) => name in TEXTS);
    this.sentences = Object.fromEntries(sentences.map((name) => [name, element("span", { textContent: TEXTS[name], dir: "auto" })]));
    this.stage = element("div", { className: "stage", oncontextmenu: () => false });
    root.replaceChildren(element("p", { className: "question" }, ...Object.values(this.sentences)), this.stage);
    const [width, height] = STUDY.paradigm === "which_has_more" ? STUDY.layout.panel : STUDY.layout.size;
    const fit = () => {
      const scale = Math.min(this.stage.clientWidth / width, (this.stage.clientHeight - 8) / height, Math.max(1.6, 700 / width));
      this.stage.style.setProperty("--scale", scale);
    };
    new ResizeObserver(fit).observe(this.stage);
    fit();
  }

  scene(className, ...children) {
    return this.stage.appendChild(element("div", { className: `scene ${className}` }, ...children));
  }

  picture(name) {
    const [width, height] = STUDY.layout.panel;
    return element("img", { src: imagePath(name), width, height, alt: "" });
  }

  /** The options where a chat model has them, under the same letters. */
  display(names) {
    const { size, corners, caption } = STUDY.layout;
    const options = names.map((name, place) => {
      const letter = element("span", { className: "letter", textContent: STUDY.letters[place] });
      const option = element("button", { className: "option" }, letter, this.picture(name));
      Object.assign(option.style, pixels({ left: corners[place][0], top: corners[place][1], fontSize: 0.75 * caption }));
      return option;
    });
    const scene = this.scene("display", ...options);
    Object.assign(scene.style, pixels({ width: size[0], height: size[1] }));
    return scene;
  }

  numbers(count) {
    const scene = this.scene("numbers", ...Array.from({ length: count }, (_, n) => element("button", { className: "option", textContent: n + 1 })));
    scene.style.setProperty("--count", count);
    return scene;
  }

  decoded() {
    // A picture that is not yet decoded would appear a frame late. One that cannot be was loaded all the same.
    return Promise.allSettled([...this.stage.querySelectorAll("img")].map((image) => image.decode()));
  }

  /** Gives the time of the frame in which the scene appears: the first that is due at `at` or later. */
  async show(scene, sentence, at = 0) {
    let time = await nextFrame();
    const halfFrame = 8;
    while (time < at - halfFrame) time = await nextFrame();
    for (const each of this.stage.children) each.classList.toggle("on", each === scene);
    for (const [name, each] of Object.entries(this.sentences)) each.classList.toggle("on", name === sentence);
    return time;
  }
}

/** The first touch, click or key since `onset` that picks one of the targets. `keyed` gives a key's target. */
function response(targets, keyed, onset) {
  const listening = new AbortController();
  return new Promise((resolve) => {
    const pick = (place, event, input) => {
      if (!(place in targets) || event.timeStamp < onset) return;
      event.preventDefault();
      listening.abort();
      resolve({ place, ms: Math.round(event.timeStamp - onset), input });
    };
    const options = { signal: listening.signal };
    targets.forEach((target, place) => {
      target.addEventListener("pointerdown", (event) => event.button || pick(place, event, event.pointerType), options);
      // Enter on a focused option, or a switch, gives a click with no pointer.
      target.addEventListener("click", (event) => event.detail || pick(place, event, "key"), options);
    });
    addEventListener("keydown", (event) => event.repeat || event.ctrlKey || event.metaKey || event.altKey || pick(keyed(event), event, "key"), options);
  });
}

function optionOfKey({ key, code }) {
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(code);
  if (digit) return digit[1] - 1;
  // On a keyboard of another script, the key's place stands in for its letter.
  return [...STUDY.letters].indexOf(/^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace("Key", ""));
}

/** One trial, whose response goes to `keep` at once. With the right `answer`, it is practice, and ends in feedback. */
async function trial(root, { options, sample }, { answer, keep }) {
  const stage = new Stage(root);
  const inTurn = STUDY.paradigm === "which_has_more";
  const first = (inTurn ? options : sample ? [sample] : []).map((name) => stage.scene("picture", stage.picture(name)));
  const choices = inTurn ? stage.numbers(options.length) : stage.display(options);
  const cross = stage.scene("cross", "+");
  let due = (await stage.show(cross)) + SETTINGS.between_trials_ms;
  await stage.decoded();
  const times = {};
  for (const scene of first) {
    const selfPaced = !inTurn && !SETTINGS.sample_ms;
    const onset = await stage.show(scene, selfPaced && "remember", due);
    if (selfPaced) times.sample_ms = (await response([scene], ({ key }) => (key === " " || key === "Enter" ? 0 : -1), onset)).ms;
    const gone = await stage.show(null, null, selfPaced ? 0 : onset + (inTurn ? SETTINGS.display_ms : SETTINGS.sample_ms));
    due = gone + (inTurn ? SETTINGS.between_displays_ms : SETTINGS.delay_ms);
  }
  const targets = [...choices.children];
  const { place, ms, input } = await response(targets, optionOfKey, await stage.show(choices, "question", due));
  keep?.({ choice: place + 1, rt_ms: ms, input, ...times });
  if (answer === undefined) {
    targets[place].classList.add("chosen");
  } else {
    targets[place].classList.toggle("wrong", place !== answer);
    targets[answer].classList.add("right");
  }
  const feedback = answer === undefined ? "question" : place === answer ? "right" : "wrong";
  const shown = await stage.show(choices, feedback);
  await stage.show(null, null, shown + (answer === undefined ? Math.min(150, SETTINGS.between_trials_ms) : SETTINGS.feedback_ms));
}
