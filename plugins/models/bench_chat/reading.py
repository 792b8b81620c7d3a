"""This module reads the letter that a reply marks as its answer. Prose is not interpreted: the model is asked again."""

import re
from dataclasses import dataclass

import numpy as np

from bench.api.arrays import Floats
from bench.kit.display import LETTERS
from bench_chat.replies import Reply

_DECORATION = r"(?:[\W_]|(?<=\\)(?:text(?:bf|rm)?|math(?:bf|rm)|boxed)\b){0,40}?"
_LETTER = rf"{_DECORATION}(?:(?:panel|option|choice|letter|picture|image)\b{_DECORATION})?(?P<letter>[a-z])"
_ONE_LETTER = re.compile(_LETTER + _DECORATION, re.I)
_MARK = re.compile(
    r"\banswer[\s*_\"']{0,4}[:\N{FULLWIDTH COLON}]|\bthe (?:(?:correct|final|right|best) ){0,2}answer is\b"
    r"|\\boxed\b|<answer>|<\|begin_of_box\|>",
    re.I,
)
# A letter that runs on into a sentence is its subject or an article, as in "A shows a square" or "a square".
_MARKED_LETTER = re.compile(
    _LETTER + r"(?![^\W_]|[-'\N{RIGHT SINGLE QUOTATION MARK}.][^\W_]|[^\S\n]+(?!because\b|since\b)[^\W_])", re.I
)
_PANEL = re.compile(r"\b[A-Z]\b|(?<=\()[a-z](?=\))")
_END_OF_LINE = re.compile(r"(?:[^\w\n]|_|</answer>)*\n")
_SUPPOSED = re.compile(r"(?:\b(?:if|whether|unless|suppose|might|not)|n['\u2019]t)\b[^.!?,\n]*\Z", re.I)
"""After these words, "the answer is" makes no claim."""
_TAKEN_BACK = re.compile(r"\b(?:wait|actually)\b", re.I)
_THINKING_STARTS, _THINKING_ENDS = (re.compile(rf"[<\[◁]{end}think(?:ing)?[>\]▷]", re.I) for end in ("", "/"))
_NEARBY = 200
"""No more characters than this are searched back from a mark, so that reading takes linear time."""


@dataclass(frozen=True)
class Answer:
    position: int
    offset: int
    """Its letter stands here in the reply."""


def find_answer(reply: str, positions: int) -> Answer | None:
    """Return the one letter that the reply marks as its answer, or None if it marks none or several."""
    start = max((end.end() for end in _THINKING_ENDS.finditer(reply)), default=0)
    if _THINKING_STARTS.search(reply, start):
        return None
    letters = [alone] if (alone := _ONE_LETTER.fullmatch(reply, start)) else _marked_letters(reply, start, positions)
    named = {letter["letter"].upper() for letter in letters}
    if len(named) != 1 or not named <= set(LETTERS[:positions]):
        return None
    return Answer(LETTERS.index(named.pop()), letters[0].start("letter"))


def _marked_letters(reply: str, start: int, positions: int) -> list[re.Match[str]]:
    """Return the letter at each mark, or none at all if some mark is in doubt."""
    letters, letter = [], None
    for mark in _MARK.finditer(reply, start):
        if letter := _MARKED_LETTER.match(reply, mark.end()):
            before = reply[max(start, mark.start() - _NEARBY) : mark.start()] if mark[0].lower().endswith("is") else ""
            if _SUPPOSED.search(before) or reply.startswith("?", letter.end()):
                return []
            letters.append(letter)
    # The last mark has the last word, even if that is "none of them".
    return letters if letter and _stands(letter, positions) else []


def _stands(letter: re.Match[str], positions: int) -> bool:
    """Return whether what follows the last marked letter leaves it as the answer.

    Other panels may be named only below a line that the mark and its letter end, as in an explanation.
    """
    rest = letter.string[letter.end() :]
    others = {name.upper() for name in _PANEL.findall(rest)} & set(LETTERS[:positions]) - {letter["letter"].upper()}
    ends_its_line = "\n" not in letter[0] and _END_OF_LINE.match(rest)
    return not others or bool(ends_its_line and not _TAKEN_BACK.search(rest))


def letter_scores(reply: Reply, choice: int, positions: int) -> Floats | None:
    """Return each letter's log probability at the token that gave the answer, if the server listed them."""
    # The tokens may include reasoning that the text leaves out.
    answer = find_answer("".join(token.text for token in reply.tokens), positions)
    if answer is None or answer.position != choice:
        return None
    ends = np.cumsum([len(token.text) for token in reply.tokens])
    token = reply.tokens[int(np.searchsorted(ends, answer.offset, side="right"))]
    if token.least is None:
        return None
    # A lower-case "a" is far more often the article than a panel.
    case = str.lower if token.text.islower() else str.upper
    spellings = [
        [value for text, value in token.others.items() if re.sub(r"[\W_]", "", text) == case(letter)]
        for letter in LETTERS[:positions]
    ]
    return np.array([np.logaddexp.reduce(values) if values else token.least for values in spellings])
