import pytest

from bench import Spec, UsageError
from bench.api.spec import Epochs


@pytest.mark.parametrize(
    ("text", "base", "spans", "parameters"),
    [
        ("resnet50@ep45", "resnet50", ((45, 45),), {}),
        ("resnet50@ep1-10,15#seed=2", "resnet50", ((1, 10), (15, 15)), {"seed": "2"}),
        ("resnet50#seed=2@all", "resnet50", (), {"seed": "2"}),
        ("hf-hub:org/repo@episode1", "hf-hub:org/repo@episode1", None, {}),
        ("resnet50=C:\\a b\\run#3@ep4@ep5", "resnet50=C:\\a b\\run#3@ep4", ((5, 5),), {}),
        ("runs/a#lr=1/b@all", "runs/a#lr=1/b", (), {}),
        ("net@ep2#encoder=[resnet50@ep45#seed=1]", "net", ((2, 2),), {"encoder": "resnet50@ep45#seed=1"}),
    ],
)
def test_only_a_trailing_epoch_is_ours(text, base, spans, parameters):
    spec = Spec.parse(text)
    assert spec.base == base
    assert (spec.epochs and spec.epochs.spans) == spans
    assert spec.parameters == parameters


@pytest.mark.parametrize("text", ["", "@all", "a@ep9-3", "a#seed=1#seed=2", "a#seed=x"])
def test_a_malformed_spec_is_a_wrong_call(text):
    with pytest.raises(UsageError):
        _ = Spec.parse(text).seed


def test_a_range_takes_what_exists_and_a_single_epoch_must_exist():
    assert Epochs.parse("8-21").select([1, 10, 15, 20, 25], "run") == [10, 15, 20]
    with pytest.raises(UsageError, match=r"no epoch 12\. Nearest: @ep10, @ep15"):
        Epochs.parse("12").select([1, 10, 15, 20], "run")
