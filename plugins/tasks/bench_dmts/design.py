"""These are the experiment's constants."""

SHAPES = tuple(f"s{number:02d}" for number in range(1, 69))
DISTRACTORS = 5
CHANCE, PEOPLE = 1 / (1 + DISTRACTORS), 0.982
DELAY, LONGER_DELAYS = 3, (5, 10, 15, 20)
"""Delays are counted in blank steps."""
MAIN, CONFUSION = "main", "confusion"
"""These are the kinds of trial. A confusion is one that a person got wrong, and serves `confusion_match` alone."""
