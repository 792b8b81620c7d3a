// Getting the answers to JATOS.
"use strict";

const REQUEST_MS = 15_000;

/** Returns jatos.js once it is ready, however late, or nothing on another host. Throws if JATOS has failed to start. */
async function findJatos() {
  if (!window.jatos && location.protocol !== "file:") {
    await new Promise((done) => document.head.append(element("script", { src: "jatos.js", onload: done, onerror: done })));
  }
  if (!window.jatos && !location.pathname.includes("/publix/")) return undefined;
  await new Promise((ready) => jatos.onLoad(ready));
  // onLoad fires even if the run's data never came, and the participant's id is among them.
  if (!jatos.urlQueryParameters) throw new Error("JATOS did not start.");
  return jatos;
}

/** Sends a record's answers as they come, and tries again until JATOS has them all. */
class Delivery {
  #wake;

  constructor(record) {
    // The retries of jatos.js could hold up a request for three minutes without a word.
    Object.assign(jatos, { httpTimeout: REQUEST_MS, httpRetry: 0 });
    this.complete = this.#run(record);
  }

  /** Sends what is new, without waiting for the next retry. */
  now() {
    this.#wake?.();
  }

  async #run(record) {
    let sent;
    while (sent !== record.total) {
      const { done } = record;
      if (done === sent) await this.#rest(forEver());
      else if (await this.#send(record, sent)) sent = done;
      else await this.#rest(wait(RETRY_MS));
    }
    return true;
  }

  #rest(until) {
    return Promise.race([until, new Promise((wake) => (this.#wake = wake))]);
  }

  async #send(record, sent) {
    try {
      // A request that timed out may still arrive, after later ones. So only the whole file may replace anything.
      const request = record.state === "finished" ? jatos.submitResultData(record.csv()) : jatos.appendResultData(record.csv(sent));
      return await within(REQUEST_MS + RETRY_MS, request.then(() => true));
    } catch {
      return false;
    }
  }
}

/** Returns JATOS's reply to a request about this run, or nothing if there is no good one. */
async function askJatos(path) {
  const options = { headers: { "X-Requested-With": "XMLHttpRequest" }, cache: "no-store", redirect: "manual" };
  const read = (reply) => (reply.ok || reply.type === "opaqueredirect" ? reply.text() : undefined);
  return within(REQUEST_MS, fetch(`../${path}`, options).then(read).catch(() => undefined));
}

/**
 * Ends the run, and returns the address to go on to, or nothing if JATOS cannot lead there yet.
 * jatos.js can try this only once, and leaves the page before it knows whether the server is there.
 */
async function endRun() {
  jatos.showBeforeUnloadWarning(false);
  const confirmationCode = await askJatos("end");
  // JATOS has the answers by now, so a run that it fails to close must not cost the participant their pay.
  if (SETTINGS.completion_url) return SETTINGS.completion_url;
  // This page answers only once the run has ended, and leads to the End Redirect URL. Only Mechanical Turk has a code.
  const endPage = `final/endPage.html${confirmationCode ? `?${new URLSearchParams({ confirmationCode })}` : ""}`;
  return (await askJatos(endPage)) === undefined ? undefined : `../${endPage}`;
}
