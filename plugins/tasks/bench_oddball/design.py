"""These are the experiment's factors, and how well its groups did."""

from pathlib import Path

DATA = Path(__file__).parent / "data"

SHAPES = (
    "square",
    "rectangle",
    "isosceles_trapezoid",
    "parallelogram",
    "rhombus",
    "kite",
    "right_kite",
    "hinge",
    "right_hinge",
    "trapezoid",
    "irregular",
)
"""The shapes run from the easiest for adults to the hardest."""
DISPLAYS = ("canonical", "swapped")
DEVIANTS = ("shorter", "longer", "turned_up", "turned_down")
CONDITIONS = {"shape": SHAPES, "display": DISPLAYS, "deviant": DEVIANTS}

VARIANTS = ("reference", *DEVIANTS)
SCALES = (0.875, 0.925, 0.975, 1.025, 1.075, 1.125)
ROTATIONS = (-25, -15, -5, 5, 15, 25)
"""Rotations are in degrees, clockwise on screen."""

PANELS = 6
CHANCE, ADULTS, BABOONS = 1 / PANELS, 0.77, 0.47
OWN_TRIALS = ", on their own trials"
"""The baboons stand beside a model and the reference group, but need not have met the same conditions."""
