// Ways to wait.
"use strict";

const RETRY_MS = 3_000;
const forEver = () => new Promise(() => {});
const wait = (ms) => new Promise((done) => setTimeout(done, ms));
const nextFrame = () => new Promise(requestAnimationFrame);

/** Returns the promise's value, or nothing if it takes longer than `ms`. */
const within = (ms, promise) => Promise.race([promise, wait(ms)]);
