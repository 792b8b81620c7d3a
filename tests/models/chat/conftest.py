import ssl
from functools import cache

import pytest
from PIL import Image

from bench_chat.questions import Question, _data_url
from stand_in import StandIn
from toys import Colour

_draw, _drawn = Question.messages, {}
_certificates = cache(ssl.create_default_context)


class ColourDrawnOnce(Colour):
    """The example's task, whose pictures all tests share."""

    def stimuli(self, settings):
        return _once(("pool", settings.seed, settings.quick), super().stimuli, settings)

    def easy_trials(self, like, stimuli, count, *, rng):
        return _once((count, str(rng.bit_generator.state)), super().easy_trials, like, stimuli, count, rng=rng)


def _once(key, draw, *arguments, **options):
    if key not in _drawn:
        _drawn[key] = draw(*arguments, **options)
    return _drawn[key]


def _messages_drawn_once(question):
    digests = question.stimuli.digests
    sample = None if question.sample is None else digests[question.sample]
    asked = (question.text, sample, *(digests[option] for option in question.options))
    return list(_once(asked, _draw, question))


@pytest.fixture
def undrawn(serve, monkeypatch):
    """Sends a few pixels in place of each display, for a model that only needs to tell the trials apart."""

    def messages(question):
        pixels = _data_url(Image.frombytes("L", (32, 1), question.key.encode()))
        images = [{"type": "image_url", "image_url": {"url": pixels}}] * (1 if question.sample is None else 2)
        return [{"role": "user", "content": [*images, {"type": "text", "text": question.text}]}]

    monkeypatch.setattr(Question, "messages", messages)


@pytest.fixture
def serve(monkeypatch, install, tmp_path):
    """Starts a stand-in with a habit, and points the product at it. Its port keeps its replies apart."""
    install(ColourDrawnOnce(), name="colour")
    started = []

    def start(habit):
        started.append(StandIn(habit))
        monkeypatch.setenv("OPENAI_BASE_URL", started[-1].url)
        return started[-1]

    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret-key")
    # A port may come round again, with another habit behind it.
    monkeypatch.setattr("bench_chat.kept.cache_dir", lambda section: tmp_path / "cache" / "bench-v1" / section)
    monkeypatch.setattr("bench_chat.server.BACKOFF_SECONDS", 0.001)
    # Most tests ask the same questions, and none depends on the certificates or on a flush to the disk.
    monkeypatch.setattr(Question, "messages", _messages_drawn_once)
    monkeypatch.setattr(ssl, "create_default_context", _certificates)
    monkeypatch.setattr("os.fsync", lambda _: None)
    yield start
    for server in started:
        server.close()
