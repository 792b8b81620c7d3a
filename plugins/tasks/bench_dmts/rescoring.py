"""What can be had of a stored result whose trials were pooled, or were not those of the table that is given now."""

from dataclasses import replace

import bench
from bench.api.choice import NOT_STORED
from bench_dmts.design import CHANCE, MAIN
from bench_dmts.embeddings import LINKS, StoredCosines, with_links
from bench_dmts.measures import of_counts


def without_answers(stored: bench.StoredResult, settings: bench.Settings) -> bench.Score:
    result = stored.result
    if result.format == 1:
        if not stored.same_human:
            raise bench.BenchError("Version 1 stored no answers to other people's trials. Run the model again.")
        counts = stored.responses.drop(columns="difficulty").assign(kind=MAIN)
        responses = bench.Responses.from_counts(counts[["kind", "delay", "target", "trials", "correct"]], CHANCE)
        counted = of_counts(responses)
        margins = dict.fromkeys(("human_match", "margin_r", "confusion_match"), bench.Measure.undefined(NOT_STORED))
        links = {name: result.measures[name] for name in LINKS}
        return replace(counted, measures={**margins, **counted.measures, **links}, responses=responses.to_frame())
    if stored.same_human and stored.same_trials and stored.same_version:
        return stored.as_score()
    if stored.similarities is None:
        raise bench.BenchError("It did not answer the trials of this table. Run the model again.")
    unanswered = bench.Measure.undefined("its own decision did not meet these trials; run the model again")
    score = bench.Score(dict.fromkeys(result.measures, unanswered), stored.responses.iloc[:0])
    return with_links(score, StoredCosines(stored.similarities), settings)
