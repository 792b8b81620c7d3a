// Loading the pictures before the first trial, so that no trial waits for the network.
"use strict";

const PICTURE_MS = 10_000;
const AT_ONCE = 6;

/** Trials show these very elements, so a picture that the browser's cache has dropped is not requested again. */
const loadedPictures = new Map();

/** Returns the picture, or nothing if its request fails or stalls. */
async function requestPicture(name, tries) {
  const image = new Image();
  const settled = new Promise((done) => Object.assign(image, { onload: () => done(true), onerror: () => done(false) }));
  // Under the same address, a request would queue behind the one that has stalled.
  image.src = `images/${name}.png${tries > 1 ? `?try=${tries}` : ""}`;
  // Each try gets longer, so that a slow connection gets there too.
  if (await within(tries * PICTURE_MS, settled)) return image;
  image.src = "";
}

/** Loads all the pictures, however many tries that takes. */
async function loadPictures(names, { onLoaded, onTrouble }) {
  const waiting = [...names];
  const load = async (name) => {
    let image;
    for (let tries = 1; !(image = await requestPicture(name, tries)); tries++) {
      onTrouble();
      await wait(RETRY_MS);
    }
    loadedPictures.set(name, image);
    onLoaded();
  };
  const work = async () => {
    while (waiting.length) await load(waiting.shift());
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
}
