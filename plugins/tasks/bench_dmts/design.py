"""The experiment's constants."""

SHAPES = tuple(f"s{number:02d}" for number in range(1, 69))
DISTRACTORS = 5
CHANCE, PEOPLE = 1 / (1 + DISTRACTORS), 0.982
DELAY, LONGER_DELAYS = 3, (5, 10, 15, 20)
"""In blank steps."""
MAIN, CONFUSION = "main", "confusion"
"""The kinds of trial. A confusion is one that a person got wrong, and counts toward `confusion_match` alone."""
