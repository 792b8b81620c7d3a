// Who a participant is, and whether an answer counts. The reader of the files has the same two rules, in exclusions.py.
"use strict";

/** Returns what all spellings of a group's name share. */
function groupKey(group) {
  const words = group.normalize("NFKC").toUpperCase().toLowerCase().replaceAll("_", " ").trim().split(/\s+/);
  return words.join(" ").replace(/(\d)[.,](?!000$)0+$|([\p{L}\p{N}])\.$/u, "$1$2");
}

/** One participant has one id in one group, and no two ages. */
function sameParticipant(one, other) {
  const agesDiffer = one.age && other.age && Number(one.age) !== Number(other.age);
  return one.participant === other.participant && groupKey(one.group) === groupKey(other.group) && !agesDiffer;
}

const tooFast = ({ rt_ms, sample_ms }) => rt_ms < STUDY.too_fast_ms || sample_ms < STUDY.too_fast_ms;

function answerCounts(row) {
  const marks = { ...row, too_fast: tooFast(row) };
  return !STUDY.spoiling_marks.some((name) => marks[name]);
}
