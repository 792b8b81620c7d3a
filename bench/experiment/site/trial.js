// One trial: its displays, their timing, and the response.
"use strict";

const COLOURS = ["#0068a3", "#c45500", "#7b3294", "#444444", "#00795a", "#b0256b"];
/** A timed display that ends later than this was not the one that the study describes. */
const LATE_MS = 100;
const pixels = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, `${value}px`]));

/** A question above a stage, on which one scene at a time is shown. */
class Stage {
  constructor(root) {
    const sentences = ["question", "easy_question", "remember", "right", "wrong"].filter((name) => name in TEXTS);
    this.sentences = Object.fromEntries(sentences.map((name) => [name, element("span", { textContent: TEXTS[name], dir: "auto" })]));
    // The options keep their places in every language.
    this.stage = element("div", { className: "stage", dir: "ltr", oncontextmenu: () => false });
    root.replaceChildren(element("p", { className: "question" }, ...Object.values(this.sentences)), this.stage);
    new ResizeObserver(() => this.fit()).observe(this.stage);
  }

  /** Scales the pictures to the screen. The options stand as a chat model has them, unless other rows make them much larger. */
  fit() {
    const inTurn = STUDY.paradigm === "which_has_more";
    // A numbered picture needs room for its frame and its number.
    const [besides, above] = inTurn ? [24, 84] : [0, 8];
    const room = ([width, height]) => Math.min((this.stage.clientWidth - besides) / width, (this.stage.clientHeight - above) / height);
    const [usual] = STUDY.layouts;
    const largest = Math.max(1.6, 700 / (inTurn ? usual.panel : usual.size)[0]);
    const scale = (layout) => Math.min(room(inTurn ? layout.panel : layout.size), largest);
    const best = STUDY.layouts.reduce((best, layout) => (scale(layout) > scale(best) ? layout : best));
    const layout = scale(best) > 1.2 * scale(usual) ? best : usual;
    this.stage.style.setProperty("--scale", scale(layout));
    const display = this.stage.querySelector(".display");
    if (!display) return;
    Object.assign(display.style, pixels({ width: layout.size[0], height: layout.size[1] }));
    layout.corners.forEach(([left, top], place) => Object.assign(display.children[place].style, pixels({ left, top, fontSize: 0.75 * layout.caption })));
  }

  scene(className, ...children) {
    return this.stage.appendChild(element("div", { className: `scene ${className}` }, ...children));
  }

  picture(name) {
    const [width, height] = STUDY.layouts[0].panel;
    return Object.assign(loadedPictures.get(name), { width, height, alt: "" });
  }

  /** The options have the letters that they have for a chat model. */
  display(names) {
    const letter = (place) => element("span", { className: "letter", textContent: STUDY.letters[place] });
    return this.scene("display", ...names.map((name, place) => element("button", { className: "option" }, letter(place), this.picture(name))));
  }

  /** A picture that is shown in turn has the number, the colour and the side of the button that stands for it. */
  numbered(name, place, count) {
    const scene = this.scene("picture numbered", this.picture(name), element("span", { className: "number", textContent: place + 1 }));
    scene.style.cssText = `--colour: ${COLOURS[place % COLOURS.length]}; --place: ${place}; --count: ${count}`;
    return scene;
  }

  numbers(count) {
    const number = (place) => element("button", { className: "option", textContent: place + 1, style: `--colour: ${COLOURS[place % COLOURS.length]}` });
    const scene = this.scene("numbers", ...Array.from({ length: count }, (_, place) => number(place)));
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
    if (!this.stage.isConnected) await forEver();
    for (const child of this.stage.children) child.classList.toggle("on", child === scene);
    for (const [name, span] of Object.entries(this.sentences)) span.classList.toggle("on", name === sentence);
    return time;
  }
}

/** The first touch, click or key since `onset` that picks one of the targets, and takes `least` ms or more. `keyed` gives a key's target. */
function response(targets, keyed, onset, least = 0) {
  const listening = new AbortController();
  return new Promise((resolve) => {
    const pick = (place, event, input) => {
      if (!targets[place]?.isConnected || event.timeStamp < onset + least) return;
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

let timesHidden = 0;
document.addEventListener("visibilitychange", () => document.hidden && timesHidden++);

/** Runs one trial, which calls `onSeen` at its first picture and `onAnswer` at the response. With the right `answer`, it is practice, and ends in feedback. */
async function trial(root, { options, sample }, { isEasy, answer, onSeen, onAnswer }) {
  const question = isEasy && "easy_question" in TEXTS ? "easy_question" : "question";
  const stage = new Stage(root);
  const inTurn = STUDY.paradigm === "which_has_more";
  const first = inTurn ? options.map((name, place) => stage.numbered(name, place, options.length)) : [];
  if (sample) first.push(stage.scene("picture", stage.picture(sample)));
  const choices = inTurn ? stage.numbers(options.length) : stage.display(options);
  const cross = stage.scene("cross", "+");
  stage.fit();
  let due = (await stage.show(cross)) + SETTINGS.between_trials_ms;
  await stage.decoded();
  let hiddenBefore;
  let wasLate = false;
  // Until the first picture is up, a wait does no harm.
  const show = async (scene, sentence, at) => {
    const time = await stage.show(scene, sentence, at);
    if (hiddenBefore === undefined) {
      hiddenBefore = timesHidden;
      await onSeen?.();
    } else if (time - at > LATE_MS) wasLate = true;
    return time;
  };
  const times = {};
  for (const scene of first) {
    const selfPaced = !inTurn && !SETTINGS.sample_ms;
    const onset = await show(scene, selfPaced && "remember", due);
    if (selfPaced) times.sample_ms = (await response([scene], ({ key }) => (key === " " || key === "Enter" ? 0 : -1), onset, STUDY.too_fast_ms)).ms;
    const gone = await (selfPaced ? stage.show(null) : show(null, null, onset + (inTurn ? SETTINGS.display_ms : SETTINGS.sample_ms)));
    due = gone + (inTurn ? SETTINGS.between_displays_ms : SETTINGS.delay_ms);
  }
  const targets = [...choices.children];
  const { place, ms, input } = await response(targets, optionOfKey, await show(choices, question, due));
  await onAnswer?.({ choice: place + 1, rt_ms: ms, input, ...times, interrupted: Number(wasLate || timesHidden > hiddenBefore) });
  if (answer === undefined) {
    targets[place].classList.add("chosen");
  } else {
    targets[place].classList.toggle("wrong", place !== answer);
    targets[answer].classList.add("right");
  }
  const feedback = answer === undefined ? question : place === answer ? "right" : "wrong";
  const marked = await stage.show(choices, feedback);
  await stage.show(null, null, marked + (answer === undefined ? Math.min(150, SETTINGS.between_trials_ms) : SETTINGS.feedback_ms));
}
