// One participant's answers: kept in the browser so that a reload resumes, and saved as CSV.
"use strict";

const randomWord = () => Array.from(crypto.getRandomValues(new Uint8Array(5)), (n) => n.toString(16).padStart(2, "0")).join("");
const oneLine = (text) => String(text ?? "").replace(/[\p{Cc}\u2028\u2029]+/gu, " ").trim().slice(0, 200);

class Record {
  // Another export, with other shares, must not resume this one's records.
  static prefix = `mathsense-bench/${STUDY.task}/`;
  static key = (owner) => `${Record.prefix}${STUDY.stimuli}/${STUDY.trials.main.length}/${STUDY.shares.length}/${owner}`;

  /** `owner` is the id in the address, or whatever else tells this visit from others on the same device. */
  constructor(owner, fields) {
    this.owner = owner;
    this.fields = fields;
  }

  static begin(owner, { participant, group, age, share }, shuffle) {
    const mine = STUDY.shares[(Number(share) - 1) % STUDY.shares.length] ?? shuffle(STUDY.shares)[0];
    const order = shuffle(mine).map((place) => ["main", place]);
    // The controls are spread evenly, so that they test attention to the end.
    const controls = shuffle([...STUDY.trials.control.keys()]);
    controls.forEach((place, turn) => {
      order.splice(turn + Math.floor(((turn + 0.5) * mine.length) / controls.length), 0, ["control", place]);
    });
    const { task, task_version, stimuli, protocol } = STUDY;
    const timing = Object.entries(SETTINGS).filter(([name]) => name.endsWith("_ms")).map((pair) => pair.join("=")).join(" ");
    // It begins with a letter, so that no spreadsheet takes it for a number, and it sorts by time.
    const attempt = `t${Date.now().toString(36)}${randomWord()}`;
    const head = { participant: participant || `p${randomWord()}`, group, age, task, task_version, stimuli, protocol, timing, attempt };
    return new Record(owner, { head, order, rows: [], sent: false });
  }

  static find(owner) {
    try {
      const fields = JSON.parse(localStorage.getItem(Record.key(owner)));
      return fields && new Record(owner, fields);
    } catch {
      return null;
    }
  }

  static onThisDevice() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(Record.prefix));
    return keys.map((key) => new Record("", JSON.parse(localStorage.getItem(key)))).filter((record) => record.done);
  }

  get done() {
    return this.fields.rows.length;
  }

  get total() {
    return this.fields.order.length;
  }

  keep() {
    try {
      localStorage.setItem(Record.key(this.owner), JSON.stringify(this.fields));
    } catch {
      // A private window may refuse. The experiment still runs, but cannot be resumed.
    }
  }

  /** Makes room for the next person on a shared device. The answers stay, for index.html?collect. */
  setAside() {
    const shared = Record.key(this.owner);
    this.owner = `earlier/${this.fields.head.attempt}`;
    localStorage.removeItem(shared);
    this.keep();
  }

  add(answer) {
    const [phase, place] = this.fields.order[this.done];
    this.fields.rows.push({ phase, trial: STUDY.trials[phase][place].id, ...answer, number: this.done + 1, of: this.total });
    this.keep();
  }

  csv() {
    const cell = (value) => {
      // A spreadsheet would run such text as a formula.
      const text = typeof value === "string" && /^[=+\-@]/.test(value) ? `'${value}` : String(value ?? "");
      return /[",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
    };
    const rows = this.fields.rows.map((row) => STUDY.columns.map((name) => row[name] ?? this.fields.head[name]));
    return [STUDY.columns, ...rows].map((row) => `${row.map(cell).join(",")}\n`).join("");
  }

  download() {
    const { task, participant, attempt } = this.fields.head;
    download(`${task}-${participant.slice(0, 40)}-${attempt.slice(-6)}`, this.csv());
  }
}

function download(name, csv) {
  // Excel reads UTF-8 only behind a byte-order mark.
  const href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: `${name.replace(/[^\w-]+/g, "_")}.csv` }).click();
}
