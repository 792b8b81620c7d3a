"""Finding the answer in a reply. Where it is not plain, there is none: a guess would pass for the model's choice."""

import re
from dataclasses import dataclass

import numpy as np

from bench.api.arrays import Floats
from bench.api.display import LETTERS
from bench.api.trials import MATCH_TO_SAMPLE, ODD_ONE_OUT, WHICH_HAS_MORE
from bench_chat.replies import Reply

_THINKING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_MARKUP = re.compile(r"\\(?:text|math)\w*|\\[()\[\]]|</\w+>|<(?!answer>)\w+>|[*_$`{}\[\]\"“”‘#]|(?<!\w)['’]|['’](?!\w)")  # noqa: RUF001
_NOUN = r"(?:(?:the )?(?:panel|option|picture|image|shape|figure|letter|display|choice)(?: labell?ed)? )"
_PICK = rf"{_NOUN}?\(? ?(?<![\w'’-])(?P<letter>[a-z])(?![\w'’]|-\w|\.\w)(?: ?\))?"  # noqa: RUF001
_FOLLOWERS = "is|was|has|does|doesn|looks|seems|appears|matches|differs|because|since|as|which|with|and|or|due|based"
_VERDICTS = {
    ODD_ONE_OUT: (
        r"odd one(?: out)?|different (?:one|panel|shape|picture)"
        r"|(?:that|which) (?:is different|does(?: not|n.t) belong)",
        r"(?:is|looks|seems) (?:the (?:one that is )?)?(?:odd|different|outlier)|does(?: not|n.t) belong|differs",
    ),
    MATCH_TO_SAMPLE: (
        r"match(?:ing (?:one|panel|shape))?|same (?:one|shape)(?: as the sample)?",
        r"is (?:the same|identical)(?! (?:as|to) (?:panel )?(?-i:[A-Z])\b)|is the match|matches",
    ),
    WHICH_HAS_MORE: (r"(?:with|that has) (?:more|the most) dots", r"(?:has|contains|shows) (?:more|the most)"),
}
"""How a choice is put in words: before its letter, and after it."""
_LEAD = (
    r"(?: (?:is|would be|must be|should be|will be))?(?: (?:therefore|clearly|probably|likely|most likely))?[ \n:=>-]*"
)
_FINAL = rf"(?:final (?:answer|choice){_LEAD}|\\boxed ?){_PICK}"
_STATED = rf"(?:\b(?:answer|choice){_LEAD}|\bI(?: would| will|.d|.ll)? (?:choose|pick|select|say|go with) ){_PICK}"
_NAMED = rf"{_PICK} is (?:the|my) (?:final |correct |right )?(?:answer|choice)"
_LAST_LINE = rf"(?:\A|\n|[.!] |, (?=so|thus)) ?(?:(?:so|thus|it is|it.s|I think(?: it is| it.s)?),? )*{_PICK}[ .!\n]*\Z"
_FIRST_LINE = rf"\A[ \n]*{_PICK}(?: ?(?:[.:\n]|,(?! ?[a-z]\b[,.]| ?[a-z]\Z)|(?<=\))|(?<= )[-—]|because))"
_CORRECTION = re.compile(r"\b(?:wait|actually|but|however|instead|correction|no|reconsider\w*)\b", re.IGNORECASE)
_ALSO = re.compile(rf" ?(?:,|/|&|,? ?or|,? ?and) ?(?:maybe |possibly )?{_PICK}", re.IGNORECASE)
_ONE_OF_SEVERAL = re.compile(rf"\b[A-Z]\)?(?:,|,? and|,? or) (?i:{_NOUN})?\(?\Z")
_DOUBT = re.compile(r"\b(?:not|if|whether|either|neither|nor|unless)\b[^.,:\n]*\Z|n.t [^.,:\n]*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    position: int
    at: int
    """Where its letter stands in the reply."""


class _Text:
    """A reply without its thinking and markup, and where each character stood."""

    def __init__(self, reply: str, positions: int) -> None:
        for pattern in (_THINKING, _MARKUP):
            reply = pattern.sub(lambda found: " " * len(found[0]), reply)
        reply = re.sub(r"[^\S\n]", " ", reply)
        self.origin = [at for at, sign in enumerate(reply) if sign != " " or reply[at - 1 : at] not in (" ", "\n", "")]
        self.plain, self.letters = "".join(reply[at] for at in self.origin), LETTERS[:positions]

    def picks(self, pattern: str) -> list[re.Match[str]]:
        return [found for found in re.finditer(pattern, self.plain, re.IGNORECASE) if self.is_label(found)]

    def is_label(self, found: re.Match[str]) -> bool:
        """Whether the letter names a panel, and is not the article or the pronoun."""
        letter, end = found["letter"], found.end("letter")
        if letter.upper() not in LETTERS:
            return False
        word = re.match(r" ([a-z]+)", self.plain[end : end + 20], re.IGNORECASE)
        before = self.plain[max(0, end - 30) : end - 1]
        if word is None or (re.search(_NOUN + r"\Z", before, re.IGNORECASE) and letter.isupper()):
            return True
        return letter not in "aAiI" or (letter == "A" and re.fullmatch(_FOLLOWERS, word[1]) is not None)

    def settle(self, picks: list[re.Match[str]]) -> Found | None:
        """The one panel that they all name."""
        hedged = any((more := _ALSO.match(self.plain, each.end())) and self._is_other(more, each) for each in picks)
        named = {each["letter"].upper() for each in picks}
        if hedged or len(named) != 1 or not named <= set(self.letters):
            return None
        return Found(self.letters.index(named.pop()), self.origin[picks[0].start("letter")])

    def _is_other(self, more: re.Match[str], first: re.Match[str]) -> bool:
        return self.is_label(more) and more["letter"].upper() != first["letter"].upper()

    def last_word(self, picks: list[re.Match[str]]) -> list[re.Match[str]]:
        """Those that stand: not supposed or denied, and not before a change of mind."""
        plain = [each for each in picks if not _DOUBT.search(self.plain[max(0, each.start() - 60) : each.start()])]
        plain = sorted((each for each in plain if self.plain[each.end() : each.end() + 1] != "?"), key=re.Match.end)
        for place in reversed(range(1, len(plain))):
            if _CORRECTION.search(self.plain, plain[place - 1].end(), plain[place].start("letter")):
                return plain[place:]
        return plain


def find_answer(reply: str, paradigm: str, positions: int) -> Found | None:
    text = _Text(reply, positions)
    final = text.picks(_FINAL)
    last_line = [
        each for each in text.picks(_LAST_LINE) if not re.search(r"(?m)^\(?\w\W*\n\Z", text.plain[: each.start() + 1])
    ]
    if stated := text.last_word([*final, *text.picks(_STATED), *text.picks(_NAMED), *last_line]):
        return text.settle([each for each in stated if each in final] or stated)
    before, after = _VERDICTS[paradigm]
    verdicts = [*text.picks(rf"(?:{before}) is[ :]+{_PICK}"), *text.picks(rf"{_PICK} (?:clearly )?(?:{after})")]
    if any(_ONE_OF_SEVERAL.search(text.plain[: each.start("letter")][-30:]) for each in verdicts):
        return None
    # A reply that goes through the panels one by one begins with a letter too.
    goes_through = len(text.picks(rf"(?m)(?:^|[.;] )[- ]*{_PICK} ?(?:[.:\n]|(?<=\))|\Z)")) > 1
    standing = text.last_word([*([] if goes_through else text.picks(_FIRST_LINE)), *verdicts])
    return text.settle(standing) if standing else None


def letter_scores(reply: Reply, choice: int, paradigm: str, *, positions: int) -> Floats | None:
    """Each letter's log probability at the token that gave the answer, if the server listed them."""
    # The tokens may include reasoning that the text leaves out.
    found = find_answer("".join(token.text for token in reply.tokens), paradigm, positions)
    if found is None or found.position != choice:
        return None
    ends = np.cumsum([len(token.text) for token in reply.tokens])
    token = reply.tokens[int(np.searchsorted(ends, found.at, side="right"))]
    if token.least is None:
        return None
    # A lower-case "a" is far more often the article than a panel.
    case = str.lower if token.text.islower() else str.upper
    spellings = [
        [value for text, value in token.others.items() if re.sub(r"[\W_]", "", text) == case(letter)]
        for letter in LETTERS[:positions]
    ]
    return np.array([np.logaddexp.reduce(values) if values else token.least for values in spellings])
