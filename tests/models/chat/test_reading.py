import re

import pytest

from bench_chat.reading import find_answer


def read(reply, paradigm="odd_one_out", positions=6):
    found = find_answer(reply, paradigm, positions)
    assert found is None or reply[found.at].upper() == "ABCDEF"[found.position]
    return found and "ABCDEF"[found.position]


@pytest.mark.parametrize(
    "reply",
    [
        *["B", "b", " B.\n", "$B$", "**B**", "(b)", "B)", "Panel B.", "`B`", '"B"', "[B]", "panel b", "Option (B)"],
        *["Answer: B", "**Answer:** B", "ANSWER: $B$", "The answer is b.", "Answer:\nB", "Final answer: **Panel B**"],
        *[r"\boxed{B}", r"$\boxed{\text{B}}$", '{"answer": "B"}', "<answer>B</answer>", "### Final Answer\n\n**B**"],
        *["B. It has a hole.", "B, because it is open.", "B - the others are closed", "I choose B.", "It's B."],
        *["B is the odd one out.", "The odd one out is panel B.", "Panel B does not belong.", "I think it is B"],
        "A panel that has a hole is the odd one. Answer: B",
        "A, C, D, E and F are all squares. B is different.",
        "B is different. A, C, D, E and F are all squares.",
        "A: square\nB: kite\nC: square\n\nB",
        "A) is a square. C) is a square too.\nThe answer is B because it is not.",
        "At first I thought the answer is A, but the answer is B.",
        "Answer: D. Wait, that is wrong. Answer: B",
        "One might say the answer is C.\nFinal answer: B",
        "If the answer is C, the others must be closed. They are not. The answer is B.",
        "<think>The answer is C. Final answer: C</think>B",
        "Hmm, the answer is C.</think>\nB",
        "Answer: B. But A is close.",
        "Answer: B, a kite among squares.",
        "The odd one out is B.\nAnswer: B",
        "B is the correct answer, while A and C are alike.",
    ],
)
def test_an_answer_is_found_however_it_is_written(reply):
    assert read(reply) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        *["", "Don't know", "I don't know.", "A panel that has a hole.", "A square.", "Cannot tell", "E.g. a square"],
        *[
            "Answer: A or B",
            "Answer: B, C",
            "B and D",
            "A/B",
            "Answer: B\nAnswer: C",
            "Final answer: B. Final answer: D",
        ],
        *["G", "Answer: G", "The answer is a square.", "The answer is A panel with a hole", "The answer is not B."],
        *["It is C-shaped.", "Panel A shows a square.", "<think>The answer is B", "Is the answer B?", "None of them."],
        *["A. square\nB. kite\nC. square", "A\nB\nC\nD\nE\nF", "A, B, C, D, E, F", "Answer: D'oh", "N/A"],
        "B is different. D is different.",
        "B or D is different.",
        "I don't think the answer is B.",
        "I'm sorry, I can't see a picture. Please send panels A to F.",
        "Error: rate limit exceeded",
        "I would say B. Wait, no. D has the open side.",
        "(A) has 20 dots while (B) has 30.",
    ],
)
def test_what_is_no_plain_answer_is_none(reply):
    assert read(reply) is None


@pytest.mark.parametrize(
    ("reply", "paradigm", "expected"),
    [
        ("A is different.", "odd_one_out", "A"),
        ("A is different.", "match_to_sample", None),
        ("Panel A is different, and C matches the sample.", "match_to_sample", "C"),
        ("A is the same as B.", "match_to_sample", None),
        ("A has more dots than B.", "which_has_more", "A"),
        ("A has fewer dots than B.", "which_has_more", None),
        ("A has 20 dots and B has 30, so B.", "which_has_more", "B"),
        ("A has 20 dots and B has more.", "which_has_more", "B"),
        ("The answer is A given its curve.", "odd_one_out", "A"),
        ("A clearly does not belong.", "odd_one_out", "A"),
        ("Answer: C", "which_has_more", None),
        ("The answer is A because it is denser.", "which_has_more", "A"),
    ],
)
def test_a_verdict_in_words_counts_only_for_the_question_that_was_asked(reply, paradigm, expected):
    assert read(reply, paradigm, 2 if paradigm == "which_has_more" else 6) == expected


ODD = """Final answer: D||(If you meant colour instead, the answer would be B.)
Final answer: D||Note: B is rotated, but an alternative answer is B.
The odd one out is **D**. My second choice would be B.
**D** does not belong. A tempting answer is B, which is merely rotated.
At first glance the answer is B. But on closer inspection, D is the odd one out.
The answer is B. Wait, actually D is the odd one out.
◁think▷The answer is C.◁/think▷D
[THINK]The answer is C.[/THINK]D
<|begin_of_box|>D<|end_of_box|>
**Answer:**||Panel A shows a square, as do B, C, E, F. Panel D does not belong.
Choice A is a square, like the rest. D does not belong.
Panel A, like B, C, E and F, is a square. Panel D is the exception.
Panel A is different in size but is still a square. The only non-square is D.
Panel D does not belong. The others are squares, e.g. A.
The image that does not belong with the others is D.
The panel that is different from the others is D.
The odd one out is in panel D.
**Odd one out: D**
The odd-one-out is D.
The outlier is D.
D appears to be the odd one out.
D is the only one that is not a square.
The correct option is D.
The answer appears to be D.
Therefore, D.
**Conclusion:** D
**Final answer:** ✅ **D**
Answer — D
Since D is not a square the answer is D.
**D**||Explanation:||- A: square||- B: square
Five are squares.||**D**||Let me know if you would like more!"""
SAME = """Panel B is the same size as the sample, but only panel D has the same shape.
Panel A matches in size but not in shape. Panel D shows the same shape.
The shape that is the same as the sample is D.
The panel that matches the sample is D.
The same shape is in panel D.
The sample matches panel D."""
MORE = """Panel A: 25 dots||Panel B has 31 dots, which is more.
Panel A has more large dots, but there are more dots overall in panel B.
**Panel A** has more spacing between dots. Panel B appears to have more dots.
There are more dots in panel B.
Panel B (right) has more dots.
Compared to A, B has more dots.
Between A and B, B has more dots."""


@pytest.mark.parametrize(
    ("reply", "paradigm", "chosen"),
    [
        (line.replace("||", "\n\n"), *rest)
        for lines, *rest in ((ODD, "odd_one_out", "D"), (SAME, "match_to_sample", "D"), (MORE, "which_has_more", "B"))
        for line in lines.splitlines()
    ],
)
def test_asides_and_descriptions_are_not_the_answer_and_no_letter_is_read_more_easily(reply, paradigm, chosen):
    positions = 2 if paradigm == "which_has_more" else 6
    assert read(reply, paradigm, positions) == chosen
    swapped = re.sub(rf"\b(?:A(?! tempting)|{chosen})\b", lambda found: "A" if found[0] == chosen else chosen, reply)
    assert read(swapped, paradigm, positions) == "A"


@pytest.mark.parametrize(
    "reply", ["Panel A: 23 dots, Panel B: 31 dots.", "(A), (B), (C), (E) and (F) are squares, while (D) is a kite."]
)
def test_a_description_that_begins_with_a_panel_does_not_choose_it(reply):
    assert read(reply) is None
