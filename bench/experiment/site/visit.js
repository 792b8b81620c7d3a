// One load of the page: it finds out whose it is, and stops when the turn passes to another page.
"use strict";

class Visit {
  constructor(jatos) {
    const query = jatos?.urlQueryParameters ?? Object.fromEntries(new URLSearchParams(location.search));
    this.address = readAddress(query);
    this.isPilot = jatos?.workerType === "Jatos" || isPreview(query);
    // A personal link stands for one person, however often it is opened.
    if (jatos?.workerType?.startsWith("Personal") && !this.isPilot) this.address.participant ??= `worker-${jatos.workerId}`;
    this.collecting = "collect" in query;
    this.run = jatos && `run ${jatos.studyResultId}`;
    // Each run in JATOS has another path.
    this.place = jatos ? `JATOS study ${jatos.studyId}, batch ${jatos.batchId}` : new URL(".", location.href).pathname;
  }

  start() {
    onHold(document.querySelector(".whose"), () => this.showList());
    // Back may bring the page out of the browser's cache just as it was, in the middle of a trial.
    addEventListener("pageshow", (event) => event.persisted && this.showStale());
    addEventListener("storage", (event) => event.key === turn.key && !turn.isThisPages && this.showStale());
    if (this.collecting) return this.showList();
    if (SETTINGS.completion_url && !this.run) return page(newScreen(), NO_DELIVERY);
    if (turn.hasPassed(this.address)) return this.showStale();
    const record = this.findRecord();
    try {
      if (!record && !Record.hasRoom()) throw new Error("The storage is full or blocked.");
      this.isRepeat = record?.state === "finished" && record.attempt !== turn.attempt;
      turn.take(this.address, record?.attempt);
    } catch {
      return page(newScreen(), TEXTS.no_storage);
    }
    this.showWhose();
    return new Experiment(this, record).run(newScreen());
  }

  showWhose() {
    showWhose({ ...this.address, pilot: this.isPilot });
  }

  get records() {
    return Record.all().filter((record) => record.isOf(this.place));
  }

  /** Returns the record that this visit goes on with, if there is one. Without an id, only the latest can be meant. */
  findRecord() {
    const { address, records } = this;
    const isLatest = ({ attempt, state, fields }) =>
      attempt === turn.latest?.attempt && state === "unfinished" && sameAddress(address, fields.address) && this.run === fields.run;
    return records.find((record) => record.attempt === turn.attempt) ?? (address.participant ? this.recordOf(address) : records.find(isLatest));
  }

  /** Returns the person's newest record. An address that names no group finds them in any. */
  recordOf(person) {
    return this.records.find(({ fields: { head } }) => sameParticipant({ ...person, group: person.group || head.group }, head));
  }

  /** Adds what was typed to the address, which under JATOS is not the page's to change. */
  async amendAddress(typed) {
    if (!turn.isThisPages) return this.showStale();
    this.address = { ...this.address, ...typed };
    turn.take(this.address);
    if (!this.run) turn.showAddress(this.address);
    this.showWhose();
  }

  /** Keeps changes to the record. If this page may not or cannot, it says so, and the promise never settles. */
  async keep(record, changes) {
    if (!turn.isThisPages) return this.showStale();
    try {
      if (record.attempt !== turn.latest?.attempt) turn.take(this.address, record.attempt);
      record.keep(changes);
    } catch {
      for (const root = newScreen(); await page(root, TEXTS.storage_failed, [TEXTS.save_file]); ) record.download();
    }
  }

  async showStale() {
    const isStillTheirs = turn.attempt && !turn.hasPassed(this.address);
    if (!isStillTheirs) turn.leaveAddress();
    await page(newScreen(), ...(isStillTheirs ? [TEXTS.interrupted, [TEXTS.next]] : [TEXTS.stale]));
    // JATOS refuses to load a run that another tab has ended.
    if (this.run && this.records.some(({ fields }) => fields.endedRun === this.run)) await page(newScreen(), TEXTS.sent);
    location.reload();
    return forEver();
  }

  async showList() {
    const root = newScreen();
    if (await confirmed(root, TEXTS.for_researcher, this.collecting ? [] : [TEXTS.back])) new SessionList(root, this).draw();
    else location.reload();
  }
}

(async () => {
  const wrong = fault();
  if (wrong) return page(newScreen(), wrong);
  Object.assign(TEXTS, { ...ENGLISH, ...TEXTS });
  document.title = TEXTS.title;
  document.documentElement.lang = TEXTS.language;
  document.documentElement.dir = RIGHT_TO_LEFT.test(TEXTS.language) ? "rtl" : "ltr";
  page(newScreen(), TEXTS.loading);
  const notConnected = () => page(newScreen(), TEXTS.not_connected);
  const slow = setTimeout(notConnected, REQUEST_MS);
  const jatos = await findJatos().catch(notConnected);
  clearTimeout(slow);
  await new Visit(jatos).start();
})();
