"""In a ratings task, people said how alike pairs of pictures are."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bench.api.measures import MeasureInfo
from bench.api.task import Score, Settings, StoredResult, Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bench.api.result import Result
    from bench.api.stimuli import Stimuli
    from bench.api.subject import Subject

MEASURES = {
    "human_match": MeasureInfo(
        "rank correlation of the model's dissimilarities with people's ratings, with any controls partialled out", 0, 1
    ),
    "rating_r": MeasureInfo("plain rank correlation of the model's dissimilarities with people's ratings", 0, 1),
}


class RatingsTask(Task):
    """A ratings task needs a `name`, and the methods `stimuli`, `pairs` and `humans`.

    The rows of `humans` come from `bench.humans.rated.read_ratings`.
    """

    headline = "human_match"
    measures: Mapping[str, MeasureInfo] = MEASURES
    resampled = "the pictures and of the raters"
    curves = ("rating_r",)
    dot_products_suffice = True
    scale_each_rater = False
    """Set this to put each person's ratings on a scale from 0 to 1 before they are averaged. That suits only a study
    in which everyone rated a like mix of near and far pairs."""

    _ships_its_people = True

    @abstractmethod
    def pairs(self) -> pd.DataFrame:
        """Return each pair once: its rows in the pool as `first` and `second`, the lower first, and any controls."""

    def score(self, subject: Subject, stimuli: Stimuli, settings: Settings) -> Score:
        from bench.humans.rated import dissimilarities

        return self._measure(dissimilarities(subject, self.pairs()), settings)

    def recompute(self, stored: StoredResult, settings: Settings) -> Score:
        return self._measure(stored.responses, settings)

    def _measure(self, responses: pd.DataFrame, settings: Settings) -> Score:
        from bench.humans.rated import measure_ratings

        of_a_lab = not self._ships_its_people or settings.humans is not self.humans()
        return measure_ratings(self.pairs, responses, settings, of_a_lab=of_a_lab, scaled=self.scale_each_rater)

    def figures(self, results: Sequence[Result]) -> dict[str, Figure]:
        from bench.humans.rated import ratings_figure

        caption = "People's ratings, from the pairs that the model finds most alike to the least"
        return {caption: ratings_figure(results)}
