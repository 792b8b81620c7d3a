import pytest

from stand_in import StandIn
from toys import Colour


@pytest.fixture
def serve(monkeypatch, install, tmp_path):
    """Starts a stand-in with a habit, and points the product at it. Its port keeps its replies apart."""
    install(Colour(), name="colour")
    started = []

    def start(habit):
        started.append(StandIn(habit))
        monkeypatch.setenv("OPENAI_BASE_URL", started[-1].url)
        return started[-1]

    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    # A port may come round again, with another habit behind it.
    monkeypatch.setattr("bench_chat.kept.cache_dir", lambda section: tmp_path / "cache" / "bench-v1" / section)
    monkeypatch.setattr("bench_chat.server.BACKOFF_SECONDS", 0.001)
    yield start
    for server in started:
        server.close()
