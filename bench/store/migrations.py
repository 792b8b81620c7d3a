"""A result of an earlier format gets what later ones added. Nothing that it holds is changed."""

from typing import Any

from bench.api.measures import CORRELATION, SHARE, Range

_MATCHES = {
    "shared_r": "The correlation with each group's error rates, over the conditions that all groups saw",
    "acuity_match": "The headline, acuity_match, measured against each group",
    "human_match": "The headline's kind of match, measured against each group",
    "condition_r": "The correlation with each group's error rates",
}
_FIELDS = {
    "ceiling": "ceiling",
    "people_accuracy": "accuracy",
    "error_consistency": "error_consistency",
    "people_consistency": "consistency_within",
}
_GT_CHANCE = 1 / 6
_RANGES: dict[str, dict[str, Range]] = {
    "gt": {
        "adult_level": (None, 1),
        "taught_accuracy": SHARE,
        "concepts_above_chance": (0, None),
        "class_r": CORRELATION,
    },
    "numerosity": {
        **dict.fromkeys(("number_sense", "weber_r", "beyond_cues_r", "varied_shape_r", "neural_r"), CORRELATION),
        **dict.fromkeys(("distance_r", "size_r", "line_order_r"), CORRELATION),
        **dict.fromkeys(("ratio_r2", "line_linear_r2", "line_log_r2"), SHARE),
        "weber_fraction": (0, None),
    },
    "dmts": {"confusion_match": SHARE, **dict.fromkeys(("choice_time_r", "encoding_time_r", "mdl_r"), CORRELATION)},
    "oddball": {
        **dict.fromkeys(("human_r", "baboon_r", "human_partial_r", "regularity_r", "search_rsa_r"), CORRELATION),
        "shared_r": CORRELATION,
        "error": SHARE,
    },
    "comparison": {"acuity_match": SHARE},
}


def with_accuracy_replicates(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content with `gt`'s resamples of accuracy, once stored only where the headline's were capped."""
    details, levels = content.get("details"), content.get("replicates")
    if content.get("task") != "gt" or not isinstance(details, dict) or not isinstance(levels, list):
        return content
    if "accuracy_replicates" in details or "adults" not in details or not levels or None in levels or max(levels) >= 1:
        return content
    accuracies = [round(_GT_CHANCE + level * (details["adults"] - _GT_CHANCE), 7) for level in levels]
    return content | {"details": details | {"accuracy_replicates": accuracies}}


def with_ranges(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content with the ranges of its task's measures, which releases before 0.3.0 did not store."""
    about = content.get("about")
    if not isinstance(about, dict) or "ranges" in about:
        return content
    return content | {"about": about | {"ranges": _RANGES.get(str(content.get("task")), {})}}


def with_group_records(content: dict[str, Any]) -> dict[str, Any]:
    """Return the content with a record for each group, which formats 1 and 2 kept only among the breakdowns."""
    groups: dict[str, dict[str, Any]] = {}
    breakdowns = content.get("breakdowns") or {}
    for name, parts in breakdowns.items():
        for group, measure in parts.items() if name.endswith("_by_group") else ():
            record, kind = groups.setdefault(group, {"measures": {}}), name.removesuffix("_by_group")
            (record if kind in _FIELDS else record["measures"])[_FIELDS.get(kind, kind)] = measure
            if kind in ("ceiling", "people_accuracy"):
                record["participants"] = measure.get("n")
    match = next((name for name in _MATCHES if f"{name}_by_group" in breakdowns), None)
    return content | {"people": {"match": match, "meaning": _MATCHES[match], "groups": groups}} if match else content
