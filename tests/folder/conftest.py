import numpy as np
import pandas as pd
import pytest
from PIL import Image

import bench
from stand_in import StandIn


@pytest.fixture
def study(tmp_path):
    """Writes a folder whose pictures `0.png`, `1.png` and so on each hold their number in their first pixel."""

    def write(rows, paradigm="odd_one_out", toml="", pictures=40, name="my-study"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for number in range(pictures):
            if not (folder / f"{number}.png").exists():
                Image.new("RGB", (8, 8), (number % 256, number // 256, 0)).save(folder / f"{number}.png")
        (folder / "task.toml").write_text(f'paradigm = "{paradigm}"\n{toml}', encoding="utf-8")
        pd.DataFrame(rows).to_csv(folder / "trials.csv", index=False)
        return folder

    return write


@pytest.fixture
def encoder():
    """A model that gives the picture with each number that row of `features`."""

    def model(features, name="known"):
        def embed(images):
            return np.asarray(features)[(images[:, 0, 0, :2] @ np.array([1, 256])) % len(features)]

        return bench.Model(name, lambda: bench.Encoder(embed, 8))

    return model


@pytest.fixture
def chat(monkeypatch, tmp_path):
    """Starts a server on loopback whose model, `chat:stand-in`, always says that letter."""
    started = []

    def start(letter):
        started.append(StandIn(lambda _: letter))
        monkeypatch.setenv("OPENAI_BASE_URL", started[-1].url)
        return started[-1]

    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setattr("bench_chat.kept.cache_dir", lambda section: tmp_path / section)
    yield start
    for server in started:
        server.close()
