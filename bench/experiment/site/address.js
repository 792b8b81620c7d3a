// What the page's address says about the participant.
"use strict";

const oneLine = (text) => String(text ?? "").replace(/[\p{Cc}\u2028\u2029]+/gu, " ").trim().slice(0, 200);

/** Unicode keeps each script's digits together, from 0 to 9. */
function latinDigit(digit) {
  let value = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - value - 1))) value++;
  return value % 10;
}

/** Returns an age in any script's digits as a plain number in text, or "" if it is no age. */
function readAge(text) {
  const age = oneLine(text).replace(/\p{Nd}/gu, latinDigit).replace(/[,\u066b\uff0c\uff0e]/, ".");
  return /^\d+(\.\d+)?$/.test(age) && age <= 120 ? String(Number(age)) : "";
}

const lowerCased = (query) => Object.fromEntries(Object.entries(query).map(([name, value]) => [name.toLowerCase(), oneLine(value)]));
const idsIn = ({ prolific_pid, participant }) => [prolific_pid, participant].filter((id) => id !== undefined);
const isPlaceholder = (id) => id.startsWith("{{");

/** A preview leaves a placeholder such as {{%PROLIFIC_PID%}} where the id should be. */
function isPreview(query) {
  const ids = idsIn(lowerCased(query)).filter(Boolean);
  return ids.length > 0 && ids.every(isPlaceholder);
}

/** Returns those of participant, age, group and share that the address has. An empty id or age is to be asked for. */
function readAddress(query) {
  const given = lowerCased(query);
  const ids = idsIn(given).filter((id) => !isPlaceholder(id));
  const address = { participant: ids.find(Boolean) ?? ids[0], age: given.age && readAge(given.age), group: given.group, share: given.share };
  return Object.fromEntries(Object.entries(address).filter(([, value]) => value !== undefined));
}

const sameAddress = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** The next person has another id and age, and gets the next share that none of the `earlier` addresses of their group had. */
function nextAddress(address, earlier) {
  const next = { ...address };
  for (const name of ["participant", "age"]) if (name in next) next[name] = "";
  const dealt = earlier.filter(({ group }) => groupKey(group ?? "") === groupKey(address.group ?? "")).map(({ share }) => Number(share));
  while (next.share > 0 && dealt.includes(Number(next.share))) next.share = String(Number(next.share) + 1);
  return next;
}
