"""Finding the answer in a reply. Where it is not plain, there is none: a guess would pass for the model's choice."""

import re
from dataclasses import dataclass

import numpy as np

from bench.api.arrays import Floats
from bench.api.display import LETTERS
from bench_chat import phrases
from bench_chat.replies import Reply

Picks = list[re.Match[str]]


@dataclass(frozen=True)
class Found:
    position: int
    at: int
    """Where its letter stands in the reply."""


class _Text:
    """A reply without its thinking and markup, and where each character stood."""

    def __init__(self, reply: str, positions: int) -> None:
        for pattern in (phrases.THINKING, phrases.MARKUP):
            reply = re.sub(pattern, lambda found: " " * len(found[0]), reply)
        reply = re.sub(r"[^\S\n]", " ", reply)
        self.origin = [at for at, sign in enumerate(reply) if sign != " " or reply[at - 1 : at] not in (" ", "\n", "")]
        self.plain, self.letters = "".join(reply[at] for at in self.origin), LETTERS[:positions]

    def picks(self, *patterns: str) -> Picks:
        return [found for each in patterns for found in re.finditer(each, self.plain, re.I) if self.is_label(found)]

    def precedes(self, pattern: str, at: int) -> bool:
        return re.search(pattern, self.plain[max(0, at - 80) : at], re.I) is not None

    def is_label(self, found: re.Match[str]) -> bool:
        """Whether the letter names a panel, and is not the article or the pronoun."""
        letter, after = found["letter"], self.plain[found.end("letter") :][:30]
        if letter.upper() not in LETTERS:
            return False
        if not re.match(" [a-z]", after, re.I) or letter not in "aAiI":
            return True
        named = letter.isupper() and self.precedes(phrases.NOUN + r"\Z", found.start("letter"))
        return named or (letter == "A" and re.match(phrases.AFTER_A_LABEL, after) is not None)

    def settle(self, picks: Picks) -> Found | None:
        """The one panel that they all name."""
        also = [re.compile(phrases.ALSO, re.I).match(self.plain, each.end()) for each in picks]
        named = _named([*picks, *(more for more in also if more and self.is_label(more))])
        if len(named) != 1 or not named <= set(self.letters) or any(map(self._is_one_of_several, picks)):
            return None
        return Found(self.letters.index(named.pop()), self.origin[picks[0].start("letter")])

    def _is_one_of_several(self, pick: re.Match[str]) -> bool:
        at = pick.start("letter")
        return self.precedes(phrases.ONE_OF_SEVERAL, at) and not self.precedes(phrases.SET_AGAINST, at)

    def _is_meant(self, pick: re.Match[str]) -> bool:
        """Not supposed, denied, asked or mentioned in passing."""
        opens_a_sentence = pick[0][0] in ".!\n"
        doubted = not opens_a_sentence and self.precedes(phrases.DOUBT, pick.start())
        asked = self.plain.startswith("?", pick.end())
        return not (doubted or asked or self.precedes(phrases.ASIDE, pick.start("letter")))

    def last_word(self, picks: Picks) -> Picks:
        """Those that are meant, and not corrected later."""
        meant = sorted(filter(self._is_meant, picks), key=re.Match.end)
        for place in reversed(range(1, len(meant))):
            if self._between(phrases.CORRECTION, meant[place - 1], meant[place]):
                return meant[place:]
        return meant

    def rethought(self, choice: re.Match[str], picks: Picks) -> Picks:
        return [each for each in picks if self._between(phrases.CHANGE_OF_MIND, choice, each)]

    def _between(self, pattern: str, first: re.Match[str], second: re.Match[str]) -> bool:
        return re.search(pattern, self.plain[first.end() : second.start("letter")], re.I) is not None


def _named(picks: Picks) -> set[str]:
    return {each["letter"].upper() for each in picks}


def find_answer(reply: str, paradigm: str, positions: int) -> Found | None:
    """A final answer outweighs a stated one, and that a verdict in other words, but for a change of mind."""
    text = _Text(reply, positions)
    last_line = [
        each for each in text.picks(phrases.LAST_LINE) if not text.precedes(r"(?m)^\(?\w\W*\n\Z", each.start() + 1)
    ]
    tiers = [
        text.picks(phrases.FINAL),
        [*text.picks(*phrases.STATED), *last_line],
        [*text.picks(*phrases.VERDICTS[paradigm]), *_bare_letters(text)],
    ]
    for place, tier in enumerate(tiers):
        if standing := text.last_word(tier):
            weaker = [each for later in tiers[place + 1 :] for each in later]
            if revised := text.last_word(text.rethought(standing[-1], weaker)):
                return text.settle(revised)
            doubts = _named(text.rethought(standing[-1], text.picks(phrases.PICK))) - _named(standing)
            return None if doubts else text.settle(standing)
    return None


def _bare_letters(text: _Text) -> Picks:
    """A letter that opens the reply or has a line to itself. A reply that goes through the panels has those too."""
    if len(_named(alone := text.picks(phrases.ALONE))) == 1:
        return alone
    if len(_named(text.picks(phrases.PICK))) == 1:
        return text.picks(phrases.FIRST_WORD, phrases.FIRST_BEFORE_A_PAUSE)
    return text.picks(phrases.FIRST_WORD) if len(text.picks(phrases.ITEM)) <= 1 else []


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
