import pytest

from bench_relational.hyperparameters import NETS

MATCH = {"encoder": "pixels", "drawings": 64, "width": 8, "epochs": 2, "steps": 150, "lr": 0.01, "decay": 0.1}
ODDBALL = {"others": 1, "views": 12, "size": 32, "width": 4, "epochs": 8, "steps": 15, "lr": 0.01}


@pytest.fixture(scope="session")
def tiny():
    """The settings of a net that trains in about a second."""

    def tiny(net, **changes):
        return NETS[net].changed((MATCH if net.endswith("dmts") else ODDBALL) | changes)

    return tiny
