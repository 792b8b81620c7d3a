// Whose turn it is. In one browser only the page that was opened last may write, and all others are stale.
"use strict";

const randomWord = () => Array.from(crypto.getRandomValues(new Uint8Array(5)), (n) => n.toString(16).padStart(2, "0")).join("");

/** Returns what the browser keeps under the key, or null if that cannot be read. */
function stored(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function storedKeys() {
  try {
    return Object.keys(localStorage);
  } catch {
    return [];
  }
}

const turn = {
  key: "mathsense-bench/turn",
  page: randomWord(),

  get latest() {
    return stored(this.key);
  },

  /** If the storage was erased, a page that is still running may put its answers back. */
  get isThisPages() {
    return (this.latest ?? this).page === this.page;
  },

  /** The browser's history remembers the attempt, so that Back or a reload cannot lead into another. */
  get attempt() {
    return history.state?.attempt;
  },

  /** Returns whether someone else has had a turn since this entry of the history was last in use. */
  hasPassed(address) {
    const { latest, attempt } = this;
    if (!attempt || !latest || attempt === latest.attempt) return false;
    return !(address.participant && sameAddress(address, latest.address));
  },

  /** Makes all other pages stale. Before consent there is no attempt, and a random word stands in for one. */
  take(address, attempt = randomWord()) {
    localStorage.setItem(this.key, JSON.stringify({ page: this.page, attempt, address }));
    history.replaceState({ attempt }, "", location.href.split("#")[0]);
  },

  /** A browser takes the opening of the address that it shows for a reload, which would lead to this stale page again. */
  leaveAddress() {
    history.replaceState(history.state, "", "#out-of-date");
  },

  showAddress(address) {
    history.replaceState(history.state, "", `?${new URLSearchParams(address)}`);
  },

  /** Loads the page again for an attempt or a new participant, and leaves nothing for Back to return to. */
  passTo(address, attempt) {
    this.take(address, attempt);
    this.showAddress(address);
    location.reload();
    return forEver();
  },
};
