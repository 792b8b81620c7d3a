// The course of one participant's session, as a jsPsych timeline.
"use strict";

/** A jsPsych plugin that runs any of the screens. */
class Screen {
  static info = {
    name: "mathsense-screen",
    version: "1",
    parameters: { show: { type: jsPsychModule.ParameterType.FUNCTION } },
    data: {},
  };

  async trial(root, { show }) {
    // The timeline ends for good once another screen has taken its place.
    await (root.isConnected ? show(root) : forEver());
    return {};
  }
}

class Experiment {
  constructor(visit, record) {
    Object.assign(this, { visit, record });
  }

  run(screen) {
    const options = { show_progress_bar: true, auto_update_progress_bar: false, message_progress_bar: "", override_safe_mode: true };
    this.jsPsych = initJsPsych({ display_element: screen, ...options });
    const step = (show) => ({ type: Screen, show });
    const practice = STUDY.trials.practice.map((pictures, index) => step((root) => trial(root, pictures, { isEasy: true, answer: STUDY.practice_answers[index] })));
    // Where the practice had a question of its own, the real one has to be put again.
    const begin = "easy_question" in TEXTS ? [TEXTS.begin, TEXTS.question] : TEXTS.begin;
    const unfinished = () => this.record.state === "unfinished";
    return this.jsPsych.run([
      { timeline: [step((root) => this.askId(root))], conditional_function: () => !this.record && this.visit.address.participant === "" },
      step((root) => (this.record ? this.welcomeBack(root) : this.admit(root))),
      { timeline: [step((root) => this.preload(root))], conditional_function: unfinished },
      {
        timeline: [step((root) => this.read(root, TEXTS.instruction)), ...practice, step((root) => this.read(root, begin))],
        conditional_function: () => unfinished() && this.record.done === 0,
      },
      { timeline: [step((root) => this.nextTrial(root))], conditional_function: unfinished, loop_function: unfinished },
      step((root) => (this.delivery && this.record.state === "finished" ? this.endInJatos(root) : this.endWithFile(root))),
    ]);
  }

  async read(root, texts) {
    await page(root, texts, [TEXTS.next]);
  }

  async admit(root) {
    const { visit } = this;
    if ((await page(root, TEXTS.consent, [TEXTS.agree, TEXTS.decline])) !== TEXTS.agree) {
      if (visit.run) jatos.abortStudy("declined", false);
      await page(root, visit.run ? TEXTS.declined_in_jatos : TEXTS.declined);
    }
    this.record = Record.begin(this.person ?? (await this.askAgeAndGroup(root)), visit, (items) => this.jsPsych.randomization.shuffle(items));
    await visit.keep(this.record);
    this.open();
  }

  async askId(root) {
    const { visit } = this;
    const input = element("input", { autocapitalize: "none", spellcheck: false });
    await page(root, [], [TEXTS.next], [field(TEXTS.participant, input, () => oneLine(input.value), TEXTS.missing)]);
    await visit.amendAddress({ participant: oneLine(input.value) });
    if (!visit.recordOf(visit.address)) return;
    // Only the age and the group can tell whether this is someone who has been here, or a namesake.
    this.person = await this.askAgeAndGroup(root);
    if (this.person.age) await visit.amendAddress({ age: this.person.age });
    this.record = visit.recordOf(this.person);
    visit.isRepeat = this.record?.state === "finished";
    if (this.record) await visit.keep(this.record);
  }

  async askAgeAndGroup(root) {
    const { address } = this.visit;
    const age = element("input", { inputMode: "decimal" });
    const group = element("select", {}, ...["", ...SETTINGS.groups].map((name) => new Option(name, name)));
    const fields = [];
    if (!address.age && (SETTINGS.ask_age || "age" in address)) fields.push(field(TEXTS.age, age, () => readAge(age.value), TEXTS.wrong_age));
    if (!address.group && SETTINGS.groups.length) fields.push(field(TEXTS.group, group, () => group.value, TEXTS.missing));
    if (fields.length) await page(root, [], [TEXTS.next], fields);
    return { ...address, age: address.age || readAge(age.value), group: address.group || oneLine(group.value) };
  }

  open() {
    showWhose(this.record.fields.head);
    this.showProgress();
    if (this.visit.run) this.delivery = new Delivery(this.record);
  }

  async welcomeBack(root) {
    this.open();
    if (this.record.state !== "unfinished") return;
    const labels = [TEXTS.next, ...(this.visit.run ? [] : [TEXTS.someone_else])];
    const card = nameCard({ ...this.record.fields.head, started: this.record.started });
    while ((await page(root, [TEXTS.resume, card], labels)) !== TEXTS.next) {
      if (!(await confirmed(root, [TEXTS.sure_to_stop, card]))) continue;
      await this.visit.keep(this.record, { stopped: true });
      this.isConfirmed = true;
      return;
    }
  }

  async preload(root) {
    page(root, TEXTS.loading);
    const left = this.record.fields.order.slice(this.record.done).map(([phase, index]) => STUDY.trials[phase][index]);
    const names = new Set([...STUDY.trials.practice, ...left].flatMap(({ options, sample }) => (sample ? [sample, ...options] : options)));
    let loaded = 0;
    await loadPictures(names, {
      onLoaded: () => (this.jsPsych.progressBar.progress = ++loaded / names.size),
      onTrouble: () => page(root, TEXTS.loading_failed),
    });
    this.showProgress();
  }

  showProgress() {
    this.jsPsych.progressBar.progress = this.record.done / this.record.total;
  }

  async nextTrial(root) {
    const { record, visit } = this;
    const [phase, index] = record.fields.order[record.done];
    const seen_before = Number(record.fields.seen > record.done);
    await trial(root, STUDY.trials[phase][index], {
      isEasy: phase === "control",
      onSeen: () => visit.keep(record, { seen: record.done + 1 }),
      onAnswer: async (answer) => {
        await visit.keep(record, { rows: record.rowsWith({ ...answer, seen_before, too_fast: Number(tooFast(answer)) }) });
        this.delivery?.now();
      },
    });
    this.showProgress();
    if (record.done % SETTINGS.trials_between_breaks === 0 && record.total - record.done > 5) await this.read(root, TEXTS.pause);
  }

  async endInJatos(root) {
    const { delivery } = this;
    page(root, TEXTS.saving);
    while (!(await within(REQUEST_MS, delivery.complete))) {
      const ask = () => Promise.race([delivery.complete, page(root, TEXTS.not_sent, [TEXTS.try_again, TEXTS.save_file])]);
      while ((await ask()) === TEXTS.save_file) this.record.download();
      page(root, TEXTS.saving);
      delivery.now();
    }
    await page(root, this.visit.isRepeat ? [TEXTS.repeated, TEXTS.sent] : TEXTS.sent, [TEXTS.finish]);
    for (;;) {
      page(root, TEXTS.saving);
      const address = await endRun();
      if (address) {
        await this.visit.keep(this.record, { endedRun: this.visit.run });
        location.assign(address);
        break;
      }
      await page(root, TEXTS.not_ended, [TEXTS.try_again]);
    }
    await forEver();
  }

  async endWithFile(root) {
    const { record, visit } = this;
    if (!record.fields.downloaded) {
      record.download();
      await visit.keep(record, { downloaded: true });
    }
    const opening = record.state === "stopped" ? TEXTS.was_stopped : visit.isRepeat ? TEXTS.repeated : TEXTS.thanks;
    const texts = [opening, TEXTS.file_offered, element("p", { className: "file" }, record.fileName), TEXTS.check_file];
    const labels = [TEXTS.download_again, ...(visit.run ? [] : [TEXTS.someone_else])];
    for (;;) {
      if ((await page(root, texts, labels)) === TEXTS.download_again) record.download();
      else if (this.isConfirmed || (await confirmed(root, TEXTS.sure_to_start))) await startNext(root, visit);
    }
  }
}
