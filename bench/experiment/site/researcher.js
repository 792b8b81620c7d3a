// The researcher's list of sessions, and what keeps a child out of it.
"use strict";

const HOLD_MS = 3_000;

/** Calls `action` when the target has been pressed and held. */
function onHold(target, action) {
  let timer;
  target.oncontextmenu = () => false;
  target.onpointerup = target.onpointerleave = target.onpointercancel = () => clearTimeout(timer);
  target.onpointerdown = () => {
    clearTimeout(timer);
    timer = setTimeout(action, HOLD_MS);
  };
}

/** Returns whether a number on the page was typed, which no slip of a finger does. */
async function confirmed(root, texts, otherLabels = [TEXTS.back]) {
  const code = String(100 + Math.floor(900 * Math.random()));
  const input = element("input", { inputMode: "numeric" });
  const label = field(`${TEXTS.type_code} ${code}`, input, () => input.value.trim().replace(/\p{Nd}/gu, latinDigit) === code, TEXTS.wrong_code);
  return (await page(root, texts, [TEXTS.confirm, ...otherLabels], [label])) === TEXTS.confirm;
}

/** Starts the next participant from the address that is open. It returns if its group is not the one that the researcher wants. */
async function startNext(root, { address, place }) {
  const { group } = address;
  if (group && (await page(root, [TEXTS.next_group, nameCard({ group })], [TEXTS.next, TEXTS.back])) === TEXTS.back) return;
  const earlier = Record.all().filter((record) => record.isOf(place));
  await turn.passTo(nextAddress(address, earlier.map(({ fields }) => fields.address)));
}

class SessionList {
  constructor(root, visit) {
    Object.assign(this, { root, visit });
  }

  button(textContent, action, disabled = false) {
    const drawn = performance.now();
    return element("button", { textContent, disabled, dir: "auto", onclick: () => performance.now() - drawn < SETTLING_MS || action() });
  }

  draw() {
    const { place, run, collecting } = this.visit;
    const records = Record.all();
    const ours = records.filter((record) => record.isOf(place));
    const actions = collecting ? [] : [this.button(TEXTS.back, () => location.reload())];
    // In JATOS each participant needs a run of their own, and the list's own address says nothing of who is next.
    if (!run && !collecting) actions.unshift(this.button(TEXTS.someone_else, () => startNext(this.root, this.visit).then(() => this.draw())));
    const others = new Map();
    for (const record of records.filter((record) => !record.isOf(place))) {
      const study = `${record.fields.place} ${record.fields.head.stimuli}`;
      others.set(study, [...(others.get(study) ?? []), record]);
    }
    const scrolled = this.root.firstChild?.scrollTop;
    this.root.replaceChildren(
      element(
        "div",
        { className: "page list" },
        element("div", { className: "buttons" }, ...actions),
        this.section(TEXTS.sessions, ours, "", ours.length ? TEXTS.save_today : TEXTS.no_sessions),
        ...[...others].map(([study, records]) => this.section(TEXTS.other_sessions, records, `-${records[0].fields.head.stimuli}`, study)),
      ),
    );
    this.root.firstChild.scrollTop = scrolled;
  }

  section(heading, records, suffix, note) {
    const saveAll = () => {
      const held = Record.all();
      download(csvName(`${STUDY.task}-collected${suffix}`), records.map((record) => this.fresh(record, held).csv()).join(""));
    };
    return element(
      "section",
      {},
      element("h2", { textContent: heading, dir: "auto" }),
      ...paragraphs(note),
      element("div", { className: "buttons" }, ...(records.length ? [this.button(TEXTS.save_all, saveAll)] : [])),
      element("ul", {}, ...records.map((record) => this.row(record))),
    );
  }

  row(record) {
    const { head, rows, design } = record.fields;
    const fast = rows.filter(tooFast).length;
    const lost = rows.filter((row) => row.phase === "main" && !answerCounts(row)).length;
    const counts = [fast && `${TEXTS.too_fast} ${fast}`, lost && `${TEXTS.not_counted} ${lost}`];
    const facts = [record.started.slice(0, 16), `${record.done} / ${record.total}`, TEXTS[record.state], ...counts];
    const actions = [this.button(TEXTS.save_file, () => this.fresh(record).download())];
    // Stop keeps its place once it is pressed, or Go on would slide under a finger that taps twice.
    const canStop = record.state !== "finished" && record.isOf(this.visit.place);
    if (canStop) actions.push(this.button(TEXTS.stop, () => this.stop(this.fresh(record)), record.state === "stopped"));
    const inThisRun = !this.visit.run || record.attempt === turn.attempt;
    if (record.state !== "finished" && design === Record.design && inThisRun) actions.push(this.button(TEXTS.next, () => this.resume(this.fresh(record))));
    const text = element("div", {}, element("b", {}, whose(head)), element("div", {}, dotted(facts)));
    return element("li", { className: record.state }, text, element("div", { className: "buttons" }, ...actions));
  }

  /** Another tab may have added answers since the list was drawn. */
  fresh(record, held = Record.all()) {
    return held.find(({ attempt }) => attempt === record.attempt) ?? record;
  }

  stop(record) {
    // A tab in which the session is still running must not write over it.
    if (turn.latest?.attempt === record.attempt) turn.take(record.fields.address, record.attempt);
    record.download();
    record.keep({ stopped: true, downloaded: true });
    this.draw();
  }

  resume(record) {
    record.keep({ stopped: false, downloaded: false, place: this.visit.place });
    turn.passTo(record.fields.address, record.attempt);
  }
}
