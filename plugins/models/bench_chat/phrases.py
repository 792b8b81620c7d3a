"""The ways in which a reply names its choice, or names a panel without choosing it, as regular expressions."""

from bench.api.trials import MATCH_TO_SAMPLE, ODD_ONE_OUT, WHICH_HAS_MORE

THINKING = r"(?is)\A.*[<◁\[]/think(?:ing)?[>▷\]]|[<◁\[]think(?:ing)?[>▷\]].*\Z"
MARKUP = (
    r"\\(?:text|math)\w*|\\[()\[\]]|</\w+>|<(?!answer>)\w+>|<\|\w+\|>|[*_$`{}\[\]\"“”‘#✅✔👉\ufe0f]"  # noqa: RUF001
    r"|(?<!\w)['’]|['’](?!\w)"  # noqa: RUF001
)
NOUN = r"(?:(?:the )?(?:panel|option|picture|image|shape|figure|letter|display|choice)(?: labell?ed)? )"
PICK = rf"{NOUN}?\(? ?(?<![\w'’-])(?P<letter>[a-z])(?![\w'’]|-\w|\.\w)(?: ?\))?"  # noqa: RUF001
AFTER_A_LABEL = (
    r" (?:clearly |definitely )?(?:is|was|has|does|doesn|looks|seems|appears|matches|differs|contains|shows|stands"
    r"|because|since|as|which|with|and|or|due|based|given|considering|than|while|but)\b"
)
"""Words that never follow the article, so that an A before them is a panel."""

_IS = r"(?:is|(?:would|must|should|will|appears to|seems to) be)"
_SURELY = r"(?: (?:therefore|clearly|definitely|probably|likely|most likely))?"
_GAP = r"[ \n:\uff1a=>\u2013\u2014\u2192-]"
_LEAD = rf"(?: {_IS})?{_SURELY}{_GAP}*(?:in )?"
_UNDESCRIBED = r"(?! ?\)? (?:is|shows|has|contains|looks|appears|seems|depicts|displays)\b)"

FINAL = rf"(?:final (?:answer|choice){_LEAD}|\\boxed ?){PICK}{_UNDESCRIBED}"
STATED = (
    rf"\b(?:answer|conclusion|choice(?! \(?[a-z]\b)|correct (?:option|letter|panel|one)){_LEAD}{PICK}{_UNDESCRIBED}",
    rf"\bI(?: would| will|.d|.ll)? (?:choose|pick|select|say|go with) {PICK}{_UNDESCRIBED}",
    rf"{PICK} is (?:the|my) (?:final |correct |right )?(?:answer|choice)",
)
_SO = r"so|thus|therefore|hence"
LAST_LINE = (
    rf"(?:\A|\n|(?<!e\.g)(?<!vs)[.!] |, (?={_SO})) ?(?:(?:{_SO}|it is|it.s|I think(?: it is| it.s)?),? )*"
    rf"{PICK}[ .!\n]*\Z"
)
ALONE = rf"(?m)^ ?{PICK}[ .!]*$"
FIRST_WORD = rf"\A[ \n]*{PICK}{_UNDESCRIBED} ?(?:\.|(?<=\))(?! ?,)|(?<= )[-—]|,? ?(?:because|since))"
FIRST_BEFORE_A_PAUSE = rf"\A[ \n]*{PICK} ?[:,]"
ITEM = rf"(?m)(?:^|[.;] )[- ]*{PICK} ?(?:[.:\n]|(?<=\))|\Z)"

_OTHER = r"(?:panel )?(?-i:[A-Z])\b"
_OUTRIGHT = (
    r"(?! (?:only )?(?:in )?(?:size|scale|colou?r|orientation|rotation|position))"
    rf"(?! (?:(?:as|to|from) )?{_OTHER}(?!,))(?![^.\n]*\b(?:but|though|although|yet)\b)"
)
"""Not in one respect, not beside one other panel, and not taken back."""
_MISFITS = r"does(?: not|n.t) (?:belong|fit)"
_REST = r"(?: (?:with|from|to|among|in) the (?:others|rest|group|set|other \w+))?"
_SAMPLE = r"the (?:sample|reference|first image)(?: shape| image)?"
_MORE = r"(?:(?:slightly|clearly|noticeably|significantly|many|far) )?(?:more|the most|a (?:greater|larger) number of)"
_VERDICTS = {
    ODD_ONE_OUT: (
        r"(?:odd.one(?:.out)?|outlier|exception|different (?:one|panel|shape|picture)|the only [\w -]{1,40}?"
        rf"|(?:that|which) (?:is different|differs|{_MISFITS})){_REST}(?= {_IS}| ?:){_LEAD}",
        rf"(?:{_IS}|looks|seems){_SURELY} (?:the (?:one that is )?)?"
        rf"(?:odd|outlier|exception|(?:different|only)\b{_OUTRIGHT})|{_MISFITS}|(?:differs|stands out){_OUTRIGHT}",
    ),
    MATCH_TO_SAMPLE: (
        rf"(?:match(?:ing (?:one|panel|shape))?|(?:that matches|which matches|identical to) {_SAMPLE}"
        rf"|same(?: one| shape)?(?: as {_SAMPLE})?)"
        rf"(?= {_IS}| ?:){_LEAD}|\A[ \n]*{_SAMPLE} (?:matches|is the same as|is identical to) ",
        rf"{_IS} (?:the|an exact) match"
        rf"|(?:{_IS} (?:the same|identical)|(?:has|shows|contains) the same shape|matches){_OUTRIGHT}",
    ),
    WHICH_HAS_MORE: (
        rf"(?:with|that has) {_MORE} dots(?= {_IS}| ?:){_LEAD}|are {_MORE} dots(?: overall)? in ",
        rf"(?:has|contains|shows|(?:appears|seems) to (?:have|contain)) (?:\d+ dots, which is )?{_MORE}"
        r"(?= dots(?! (?:in|on|near|at|around) )| than| ?[.,!\n]| ?\Z)",
    ),
}
VERDICTS = {
    paradigm: (rf"(?:{before}){PICK}{_UNDESCRIBED}", rf"{PICK}(?: \((?:left|right)\))?{_SURELY} (?:{after})")
    for paradigm, (before, after) in _VERDICTS.items()
}
"""The question's own words, before the letter and after it."""

CHANGE_OF_MIND = r"\b(?:wait|actually|correction|reconsider\w*|second thought|closer (?:look|inspection))\b"
CORRECTION = rf"{CHANGE_OF_MIND}|\b(?:but|however|instead)\b|\bno[,.!]"
ALSO = rf" ?(?:,|/|&|,? ?or|,? ?and) ?(?:maybe |possibly )?{PICK}"

# These four are matched against what comes before a choice.
ONE_OF_SEVERAL = rf"\b(?-i:[A-Z])\)?(?:,|,? and|,? or) {NOUN}?\(?\Z"
SET_AGAINST = rf"\b(?:compared (?:to|with)|between|unlike|of) (?:{NOUN}|panels )?[a-z](?: and {NOUN}?[a-z])?, {NOUN}?\Z"
DOUBT = (
    r"(?:\A|[.,:\n])(?! ?(?:since|because|as)\b)[^.,:\n]*(?:\b(?:not|if|whether|either|neither|nor|unless)\b|n.t )"
    r"[^.,:\n]*\Z"
)
ASIDE = (
    r"\b(?:if you|alternative\w*|tempting|at first|initial\w*|(?:second(?:.best)?|another) (?:\w+ )?(?:choice|answer))"
    r"\b(?:(?!\bbut\b|however)[^.\n])*\Z"
)
