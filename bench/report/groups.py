"""The one measure that says which group of people a model is most like, and true words for it."""

from dataclasses import dataclass

from bench.api.result import Result


@dataclass(frozen=True)
class Likeness:
    breakdown: str
    caption: str


def likeness(result: Result) -> Likeness | None:
    """Return the breakdown by which every table and figure sets this result beside its groups, if it has groups."""
    headline = result.about.headline
    offered = (
        Likeness(
            "shared_r_by_group",
            "The correlation with each group's error rates, over the conditions that all groups saw",
        ),
        Likeness(f"{headline}_by_group", f"The headline, {headline}, measured against each group"),
        Likeness(
            "human_match_by_group",
            "The correlation with each group's error rates, scaled down as the model's accuracy falls from that "
            "group's to chance",
        ),
    )
    return next((measure for measure in offered if result.breakdowns.get(measure.breakdown)), None)
