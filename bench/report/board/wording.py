"""The sentences that the Markdown and the web page share."""

INTRODUCTION = (
    "How human-like is each vision model's sense of geometry and number? "
    "On every task's headline, 1 is human-like and 0 is unrelated or chance."
)
LEGEND = (
    "Brackets hold 95% intervals.",
    "\N{DAGGER} marks a score no higher than the best baseline, a model that has learnt nothing.",
    "Two models tie when the interval of their paired difference holds 0: the data do not show which is better.",
    "The overall score is the mean of the built-in headlines. It is a convenience for sorting, not a finding.",
    "A ceiling is the most that the noise in the human data lets a model reach.",
)
APART = (
    "Trained on a task's own stimuli",
    "These nets learnt from the kind of stimuli that they are tested on, so they have no overall score and no rank.",
)
VARIANTS = (
    "At another layer, size or precision",
    "Only a model's default set-up is ranked, so that nobody wins by trying many.",
)
OTHER_PROTOCOLS = (
    "These results have other stimuli, human data, budgets or seeds, and cannot be compared with those above."
)
