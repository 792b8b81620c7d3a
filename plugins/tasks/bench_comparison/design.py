"""These are the experiment's constants."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
WIDTH, HEIGHT, GROUND = 700, 525, 128
CHANCE, PEOPLE = 0.5, 0.64
CUES = ("number", "area", "hull")
WEIGHTS = {"number": 2.68, "area": 0.03, "hull": 0.44}
"""These are people's weights, in a probit of their choices on the log2 ratio of each cue."""
RATIOS = (1.02, 1.025, 1.033, 1.05, 1.25, 1.333, 1.5)
"""A ratio is the larger count over the smaller."""
ORDERS = ("published", "reversed")
