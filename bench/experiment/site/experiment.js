// The course of the experiment, as a jsPsych timeline.
"use strict";

const SENTENCES = `language title consent agree decline declined age group next loading loading_failed instruction question
  right wrong begin pause resume someone_else saving sent downloaded download_again finish`.split(/\s+/);
const TIMES = { match_to_sample: ["sample_ms", "delay_ms"], which_has_more: ["display_ms", "between_displays_ms"] };

/** What is wrong with the two files that a lab edits, so that it shows at the first try and not in the data. */
function fault() {
  const broken = (file) => `${file} cannot be read. Look for a missing comma, quote mark or bracket.`;
  if (typeof TEXTS === "undefined") return broken("texts.js");
  if (typeof SETTINGS === "undefined") return broken("settings.js");
  if (JSON.stringify([TEXTS, SETTINGS]).includes("\ufffd")) return "Save texts.js and settings.js as UTF-8.";
  const lacking = [...SENTENCES, ...(STUDY.paradigm === "match_to_sample" ? ["remember"] : [])].find((name) => !(name in TEXTS));
  if (lacking) return `texts.js has no "${lacking}".`;
  const numbers = ["between_trials_ms", "feedback_ms", "trials_between_breaks", ...(TIMES[STUDY.paradigm] ?? [])];
  const wrong = numbers.find((name) => !(Number.isFinite(SETTINGS[name]) && SETTINGS[name] >= 0));
  if (wrong) return `In settings.js, ${wrong} must be a number of 0 or more, without quote marks.`;
  if (typeof SETTINGS.ask_age !== "boolean") return "In settings.js, ask_age must be true or false, without quote marks.";
  if (!Array.isArray(SETTINGS.groups)) return "In settings.js, groups must be a list in square brackets.";
  if (SETTINGS.completion_url && !/^https?:\/\//.test(SETTINGS.completion_url)) return "In settings.js, completion_url must begin with https://.";
}

/** JATOS serves its script in every study's folder. Elsewhere there is none. */
async function findJatos() {
  if (!window.jatos && location.protocol !== "file:") {
    await new Promise((done) => document.head.append(element("script", { src: "jatos.js", onload: done, onerror: done })));
  }
  if (window.jatos) await new Promise((ready) => jatos.onLoad(ready));
  return window.jatos;
}

/** A jsPsych plugin that runs any of the screens. */
class Screen {
  static info = {
    name: "mathsense-screen",
    version: "1",
    parameters: { show: { type: jsPsychModule.ParameterType.FUNCTION } },
    data: {},
  };

  async trial(root, { show }) {
    await show(root);
    return {};
  }
}

class Experiment {
  constructor(jatos) {
    this.jatos = jatos;
    const query = jatos?.urlQueryParameters ?? Object.fromEntries(new URLSearchParams(location.search));
    const given = (name) => oneLine(Object.entries(query).find(([key]) => key.toLowerCase() === name)?.[1]);
    // Prolific's preview leaves its placeholder in the address.
    const participant = [given("prolific_pid"), given("participant")].find((id) => id && !id.startsWith("{{")) ?? "";
    const age = given("age").replace(",", ".");
    this.given = { participant, group: given("group"), age: age && age >= 0 && age <= 120 ? age : "", share: given("share") };
    this.wantsAge = SETTINGS.ask_age || Object.keys(query).some((key) => key.toLowerCase() === "age");
    this.collecting = "collect" in query;
    this.shared = !participant && !jatos;
    this.owner = jatos ? `jatos/${jatos.studyResultId}` : participant ? `id/${this.given.group}/${participant}` : "device";
    this.record = Record.find(this.owner);
    this.jsPsych = initJsPsych({ show_progress_bar: true, auto_update_progress_bar: false, message_progress_bar: "", override_safe_mode: true });
  }

  run() {
    if (this.collecting) return this.collect();
    const step = (show) => ({ type: Screen, show });
    const practice = STUDY.trials.practice.map((each, place) => step((root) => trial(root, each, { answer: STUDY.practice_answers[place] })));
    const unfinished = () => this.record.done < this.record.total;
    return this.jsPsych.run([
      step((root) => (this.record ? this.welcomeBack(root) : this.admit(root))),
      { timeline: [step((root) => this.preload(root))], conditional_function: unfinished },
      {
        timeline: [step((root) => this.read(root, TEXTS.instruction)), ...practice, step((root) => this.read(root, TEXTS.begin))],
        conditional_function: () => this.record.done === 0,
      },
      { timeline: [step((root) => this.nextTrial(root))], conditional_function: unfinished, loop_function: unfinished },
      step((root) => this.end(root)),
    ]);
  }

  async read(root, texts) {
    await page(root, texts, [TEXTS.next]);
  }

  async admit(root) {
    if ((await page(root, TEXTS.consent, [TEXTS.agree, TEXTS.decline])) !== TEXTS.agree) await page(root, TEXTS.declined);
    const fields = {};
    if (this.wantsAge && !this.given.age) {
      fields.age = element("input", { required: true, inputMode: "decimal", pattern: "(1[01][0-9]|[0-9]{1,2})([.,][0-9]+)?" });
    }
    if (SETTINGS.groups.length && !this.given.group) {
      fields.group = element("select", { required: true }, ...["", ...SETTINGS.groups].map((name) => new Option(name, name)));
    }
    const labelled = Object.entries(fields).map(([name, field]) => element("label", { dir: "auto" }, TEXTS[name], field));
    if (labelled.length) await page(root, [], [TEXTS.next], labelled);
    const who = { ...this.given, age: fields.age?.value.replace(",", ".") ?? this.given.age, group: oneLine(fields.group?.value ?? this.given.group) };
    this.record = Record.begin(this.owner, who, (items) => this.jsPsych.randomization.shuffle(items));
    this.record.keep();
  }

  async welcomeBack(root) {
    this.showProgress();
    if (this.record.done === this.record.total) return;
    if ((await page(root, TEXTS.resume, [TEXTS.next, ...(this.shared ? [TEXTS.someone_else] : [])])) !== TEXTS.next) await this.startAgain();
  }

  startAgain() {
    this.record.setAside();
    // The next person has another age, and gets the next share.
    const address = new URL(location.href);
    for (const [key, value] of [...address.searchParams]) {
      if (key.toLowerCase() === "age") address.searchParams.set(key, "");
      if (key.toLowerCase() === "share" && value > 0) address.searchParams.set(key, Number(value) + 1);
    }
    history.replaceState(null, "", address);
    location.reload();
    return new Promise(() => {});
  }

  async preload(root) {
    page(root, TEXTS.loading);
    const left = this.record.fields.order.slice(this.record.done).map(([phase, place]) => STUDY.trials[phase][place]);
    const names = new Set([...STUDY.trials.practice, ...left].flatMap(({ options, sample }) => (sample ? [sample, ...options] : options)));
    let loaded = 0;
    const advance = () => (this.jsPsych.progressBar.progress = ++loaded / names.size);
    const whole = await new Promise((done) => this.jsPsych.pluginAPI.preloadImages([...names].map(imagePath), () => done(true), advance, () => done(false)));
    if (!whole) await page(root, TEXTS.loading_failed);
    this.showProgress();
  }

  showProgress() {
    this.jsPsych.progressBar.progress = this.record.done / this.record.total;
  }

  async nextTrial(root) {
    const { record } = this;
    const [phase, place] = record.fields.order[record.done];
    await trial(root, STUDY.trials[phase][place], { keep: (response) => record.add(response) });
    this.showProgress();
    if (record.done % SETTINGS.trials_between_breaks === 0 && record.total - record.done > 5) {
      this.send(); // So that a lab sees who gave up.
      await this.read(root, TEXTS.pause);
    }
  }

  /** Whether JATOS has the answers so far. */
  async send() {
    try {
      await this.jatos.submitResultData(this.record.csv());
      return true;
    } catch {
      return false;
    }
  }

  async end(root) {
    const { record, jatos } = this;
    if (jatos && !record.fields.sent) {
      page(root, TEXTS.saving);
      record.fields.sent = await this.send();
      if (record.fields.sent) jatos.endStudyAjax();
    }
    if (!record.fields.sent && !record.fields.downloaded) record.download();
    record.fields.downloaded = true;
    record.keep();
    const actions = new Map();
    if (SETTINGS.completion_url) actions.set(TEXTS.finish, () => location.assign(SETTINGS.completion_url));
    if (!record.fields.sent) actions.set(TEXTS.download_again, () => record.download());
    if (this.shared) actions.set(TEXTS.someone_else, () => this.startAgain());
    for (;;) await actions.get(await page(root, record.fields.sent ? TEXTS.sent : TEXTS.downloaded, [...actions.keys()]))();
  }

  /** For the lab: everyone's answers that this browser still holds. Those to another export's trials get their own file. */
  async collect() {
    const records = Record.onThisDevice();
    const sets = new Map();
    for (const stimuli of new Set([STUDY.stimuli, ...records.map((record) => record.fields.head.stimuli)])) {
      const own = records.filter((record) => record.fields.head.stimuli === stimuli);
      const other = stimuli === STUDY.stimuli ? "" : `-${stimuli}`;
      sets.set(other ? `Save ${own.length} of another export (${stimuli})` : "Save them", { own, other });
    }
    for (;;) {
      const held = `This browser holds the answers of ${sets.get("Save them").own.length} participant(s) to this experiment.`;
      const { own, other } = sets.get(await page(document.body, held, [...sets.keys()]));
      download(`${STUDY.task}-collected${other}`, own.map((record) => record.csv()).join(""));
    }
  }
}

(async () => {
  const wrong = fault();
  if (wrong) return page(document.body, wrong);
  document.title = TEXTS.title;
  document.documentElement.lang = TEXTS.language;
  await new Experiment(await findJatos()).run();
})();
