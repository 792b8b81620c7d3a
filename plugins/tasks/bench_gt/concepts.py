"""These are the 43 concepts and 2 training items of Dehaene, Izard, Pica & Spelke (2006), by class."""

TRAINING = "(training)"
ITEMS = {
    TRAINING: ("color", "orientation"),
    "Topology": ("inside", "closure", "connectedness", "holes"),
    "Euclidean geometry": (
        "straight_line",
        "curve",
        "point_on_line",
        "point_on_extension",
        "parallel_lines",
        "secant_lines",
        "right_angle_cross",
        "right_angle_t",
    ),
    "Geometrical figures": (
        "quadrilateral",
        "trapezoid",
        "parallelogram",
        "rectangle",
        "square",
        "equilateral_triangle",
        "right_triangle",
        "circle",
        "convex_shape",
    ),
    "Symmetrical figures": ("symmetric_vertical", "symmetric_horizontal", "symmetric_oblique"),
    "Chiral figures": ("chiral_vertical_disc", "chiral_vertical_flag", "chiral_oblique_disc", "chiral_oblique_flag"),
    "Metric properties": (
        "distance",
        "equidistance",
        "increasing_distance",
        "center_of_circle",
        "center_of_quadrilateral",
        "middle_of_segment",
        "fixed_proportion",
    ),
    "Geometrical transformations": (
        "translation",
        "homothecy_fixed_orientation",
        "homothecy_fixed_size",
        "reflection_horizontal",
        "reflection_vertical",
        "reflection_oblique",
        "point_symmetry",
        "rotation",
    ),
}
CLASSES = tuple(name for name in ITEMS if name != TRAINING)
CLASS_OF = {concept: name for name, concepts in ITEMS.items() for concept in concepts}
CONCEPTS = tuple(concept for name in CLASSES for concept in ITEMS[name])
SPELLINGS = {name: name for name in ITEMS} | {
    "Geometric figures": "Geometrical figures",
    "Symmetric figures": "Symmetrical figures",
    "Geometric transformations": "Geometrical transformations",
    "practice": TRAINING,
}
"""Papers and labs call the classes by these names."""

PANELS = 6
CHANCE = 1 / PANELS
