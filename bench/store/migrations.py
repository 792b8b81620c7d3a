"""A result of an earlier format gets what later ones added. Nothing that it holds is changed."""

from typing import Any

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
