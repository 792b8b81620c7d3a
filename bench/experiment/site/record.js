// One participant's answers: kept in the browser under a key of their own, and saved as CSV.
"use strict";

class Record {
  static prefix = `mathsense-bench/${STUDY.task}/`;
  /** A record's order of trials means nothing to an export with another design. */
  static design = `${STUDY.stimuli}/${STUDY.trials.main.length}/${STUDY.shares.length}`;

  constructor(fields) {
    this.fields = fields;
  }

  /** `place` is the study's folder, or its ids in JATOS. `run` is the id of JATOS's run. */
  static begin({ participant, group = "", age = "" }, { address, place, run, isPilot }, shuffle) {
    const share = STUDY.shares[(Number(address.share) - 1) % STUDY.shares.length] ?? shuffle(STUDY.shares)[0];
    const order = shuffle(share).map((index) => ["main", index]);
    // The catch trials are spread evenly, so that they test attention to the end.
    const catches = shuffle([...STUDY.trials.control.keys()]);
    catches.forEach((index, count) => {
      order.splice(count + Math.floor(((count + 0.5) * share.length) / catches.length), 0, ["control", index]);
    });
    const { task, task_version, stimuli, protocol } = STUDY;
    const timing = Object.entries(SETTINGS).filter(([name]) => name.endsWith("_ms")).map((pair) => pair.join("=")).join(" ");
    // It begins with a letter, so that no spreadsheet takes it for a number, and it sorts by time.
    const attempt = `t${Date.now().toString(36)}${randomWord()}`;
    const head = { participant: participant || `p${randomWord()}`, group, age, task, task_version, stimuli, protocol, timing, attempt, pilot: Number(isPilot) };
    return new Record({ head, order, rows: [], seen: 0, design: Record.design, address, place, run });
  }

  /** Returns every record of this task that the browser holds, the newest first. */
  static all() {
    const records = new Map();
    for (const key of storedKeys().filter((key) => key.startsWith(Record.prefix))) {
      const fields = stored(key);
      // A record of release 0.2.0 has no design, and gives way to its copy once it has been taken up.
      if (!fields?.head || (!fields.design && records.has(fields.head.attempt))) continue;
      records.set(fields.head.attempt, new Record(fields.design ? fields : Record.#released(key, fields)));
    }
    return [...records.values()].sort((one, other) => other.began - one.began);
  }

  /** Release 0.2.0 noted neither its folder nor whether the next trial had been seen. */
  static #released(key, fields) {
    const { participant, age, group } = fields.head;
    const design = key.slice(Record.prefix.length).split("/", 3).join("/");
    return { ...fields, design, place: "", seen: fields.rows.length + 1, address: { participant, ...(age && { age }), ...(group && { group }) } };
  }

  /** Returns whether the browser will keep a whole record. */
  static hasRoom() {
    try {
      localStorage.setItem("mathsense-bench/room", " ".repeat(200 * (STUDY.shares[0].length + 20)));
      localStorage.removeItem("mathsense-bench/room");
      return true;
    } catch {
      return false;
    }
  }

  get attempt() {
    return this.fields.head.attempt;
  }

  get began() {
    return parseInt(this.attempt.slice(1, -10), 36);
  }

  /** The device's local time, such as 2025-03-04 09:30:00. */
  get started() {
    const local = new Date(this.began - 60_000 * new Date(this.began).getTimezoneOffset());
    return local.toISOString().slice(0, 19).replace("T", " ");
  }

  get done() {
    return this.fields.rows.length;
  }

  get total() {
    return this.fields.order.length;
  }

  get state() {
    return this.done === this.total ? "finished" : this.fields.stopped ? "stopped" : "unfinished";
  }

  get fileName() {
    const { task, participant } = this.fields.head;
    const unfinished = this.state === "finished" ? "" : "-unfinished";
    return csvName(`${task}-${participant.slice(0, 40)}-${this.started.replaceAll(":", "")}${unfinished}`);
  }

  isOf(place) {
    return this.fields.place === place && this.fields.design === Record.design;
  }

  /** Throws if the browser refuses. */
  keep(changes) {
    Object.assign(this.fields, changes);
    localStorage.setItem(`${Record.prefix}attempt/${this.attempt}`, JSON.stringify(this.fields));
  }

  /** Returns the rows with one more answer. */
  rowsWith(answer) {
    const [phase, index] = this.fields.order[this.done];
    return [...this.fields.rows, { phase, trial: STUDY.trials[phase][index].id, ...answer, number: this.done + 1 }];
  }

  /** Returns the whole file, or only the lines that follow the first `skipped` answers. */
  csv(skipped) {
    const common = { ...this.fields.head, started: this.started, of: this.total };
    // Someone who gives up before the first answer is on file too.
    const rows = this.done ? this.fields.rows.slice(skipped) : [{ phase: "consent", number: 0 }];
    const lines = rows.map((row) => STUDY.columns.map((name) => row[name] ?? common[name]));
    return (skipped === undefined ? [STUDY.columns, ...lines] : lines).map((line) => `${line.map(csvCell).join(",")}\n`).join("");
  }

  download() {
    download(this.fileName, this.csv());
  }
}

function csvCell(value) {
  let text = String(value ?? "");
  // A spreadsheet would run such text as a formula. A negative number is none.
  if (/^'*\s*[=+\-@]/.test(text) && !/^-\d+$/.test(text)) text = `'${text}`;
  return /[",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const csvName = (name) => `${name.replace(/[^\p{L}\p{M}\p{N}-]+/gu, "_")}.csv`;

/** Asks the browser to save a file. A page never learns whether it did. */
function download(name, csv) {
  // Excel reads UTF-8 only behind a byte-order mark.
  const href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
