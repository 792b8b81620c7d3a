"""A letter is taken only where a reply marks it as its answer."""

import json
import re

import pytest

from bench_chat.reading import find_answer


def read(reply, positions=6):
    answer = find_answer(reply, positions)
    assert answer is None or reply[answer.offset].upper() == "ABCDEF"[answer.position]
    return answer and "ABCDEF"[answer.position]


MARKED = [
    *["B", "b", " B.\n", "$B$", "**B**", "(b)", "B)", "Panel B.", "`B`", '"B"', "[B]", "panel b", "Option (B)"],
    *["Answer: B", "**Answer:** B", "ANSWER: $B$", "The answer is b.", "Answer:\nB", "Final answer: **Panel B**"],
    *[r"\boxed{B}", r"$\boxed{\text{B}}$", '{"answer": "B"}', "<answer>B</answer>", "<answer>\nB\n</answer>"],
    *["<|begin_of_box|>B<|end_of_box|>", "**Final answer:** ✅ **B**", "I think the correct answer is (B)."],
    r"The panel that does not belong is \boxed{B}.",
    "I must find the correct option (C, D, E or F).\nAnswer: B",
    "C) is a square. D) is a square too.\nThe answer is B because it is not.",
    "The odd one out is B.\nAnswer: B",
    r"Final Answer: The final answer is $\boxed{B}$",
    "Answer: B, a kite among squares.",
    "**Answer: B**\n\nC, D, E and F are squares.",
    "<think>The answer is C. Final answer: C</think>B",
    "Hmm, the answer is C.</think>\nB",
    "[THINK]The answer is C.[/THINK]Answer: B",
]


@pytest.mark.parametrize("reply", MARKED)
def test_a_marked_letter_is_read_and_no_letter_more_easily_than_another(reply):
    assert read(reply) == "B"
    assert read(re.sub(r"\b[Bb]\b", "A", reply)) == "A"


@pytest.mark.parametrize(
    "reply",
    [
        "Going through each choice:\nA. Too many loops.\nB. A spiral.\nC. Two loops.\n\nPanel C matches the sample.",
        "Panel A is only rotated. The kite in D breaks the rule.",
        "A has more dots? No, B does.",
        "The answer is (A) the spiral or (D) the coil; I cannot tell.",
        *["", "Don't know", "A square.", "E.g. a square", "N/A", "A/B", "B and D", "A\nB\nC\nD\nE\nF", "G"],
        *["B is the odd one out.", "I choose B.", "B. It has a hole.", "<think>The answer is B"],
        *["Answer: A or B", "Answer: B, C", r"\boxed{A, D}", "Answer: (A) and (B)", "Answer: G", "Answer: D'oh"],
        *["Answer: B\nAnswer: C", "The correct answer is C.\n\nAnswer: A", "Answer: B. Final answer: none of them"],
        *["The answer is a square.", "The answer is A panel with a hole", "The answer is not B.", "Answer: C-shaped"],
        *["I don't think the answer is B.", "If the answer is C, the others are closed.", "So the answer is B?"],
        "Let me go through each panel to find the answer:\n\nPanel A: too many loops.\nPanel C: two.\n\nC matches.",
        "Step-by-step answer:\n- **Panel A**: loops\n- **Panel B**: a spiral\n\nSo panel B matches the sample.",
        "Answer:\nA. Too many loops.\n   It does not match.\nB. A spiral.\n\nPanel B matches the sample.",
        *["The answer is (a) the spiral or (d) the coil.", "The answer is A. the spiral or D. the coil."],
        *["Answer: A. No, B does.", "Answer: B\n\nActually, it is D."],
        "At first glance the answer is A. But A is only rotated, so the odd one is D.",
        "The answer is B. Wait, D is the odd one out.",
        "Answer:\nA. Too many loops.\nB. A spiral.\nC. The same.",
        "**Answer:**\n\nPanel A shows a square, as do the next two. Panel D does not belong.",
    ],
)
def test_prose_and_marks_in_doubt_give_no_letter(reply):
    assert read(reply) is None


def test_a_letter_beyond_the_last_panel_is_no_answer():
    assert read("Answer: B", positions=2) == "B"
    assert read("Answer: C", positions=2) is None


@pytest.mark.parametrize(
    ("part", "letter"), [("Answer: B. ", "B"), ("A ", None), ("answer: ", None), (" ", None), (r"\boxed{", None)]
)
def test_a_repetitive_reply_of_600_kb_is_read(part, letter):
    assert read(part * (600_000 // len(part))) == letter


def test_no_real_reply_is_misread_and_those_in_a_set_format_are_read(originals):
    lines = (originals / "replies" / "replies.jsonl").read_text(encoding="utf-8").split("\n")
    replies = [json.loads(line) for line in lines if line]
    assert len(replies) == 554
    assert [reply for reply in replies if read(reply["reply"]) not in (None, reply["right"])] == []
    formatted = [reply for reply in replies if reply["asked"] != "free" and reply["right"]]
    assert sum(read(reply["reply"]) is not None for reply in formatted) >= 0.95 * len(formatted)
