"""This plugin asks chat models that take images, behind any server with OpenAI's chat-completions protocol."""

from __future__ import annotations

from functools import partial

import bench
from bench.api.arrays import Indices
from bench.api.files import digest
from bench.kit.extras import require_extra
from bench_chat.address import Address
from bench_chat.settings import PARAMETERS, ChatSettings

PREFIX = "chat:"


class ChatModels(bench.ModelFamily):
    summary = "a chat model at OPENAI_BASE_URL: chat:MODEL[#temperature=0][#parallel=8]"
    parameters = PARAMETERS

    def claims(self, spec: bench.Spec) -> bool:
        return spec.epochs is None and spec.base.startswith(PREFIX)

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        from bench_chat.kept import without_path
        from bench_chat.questions import VERSION

        require_extra("openai", "chat", f"The spec {spec.base}")
        if not (name := spec.base.removeprefix(PREFIX).strip()):
            raise bench.UsageError("Give the model's name on the server: chat:MODEL.")
        settings, address = ChatSettings(name, spec.parameters), Address()
        public_name = without_path(name) if _is_path(name) else name
        return [
            bench.Model(
                PREFIX + public_name + "".join(f"#{key}={value}" for key, value in settings.shaping.items()),
                partial(_load, address, settings),
                # Two servers may give one name to different models.
                partial(digest, address.url, name),
                fingerprint_is_complete=True,
                has_embeddings=False,
                asking={"model": public_name, "version": VERSION, **settings.shaping},
            )
        ]

    def read_replies(self, model: str, responses: bench.Responses) -> Indices | None:
        from bench_chat.responses import read_again

        if not model.startswith(PREFIX) or responses.options is None:
            return None
        return read_again(responses, responses.options.shape[1])


def _is_path(name: str) -> bool:
    return name.startswith(("/", "./", "../", "~", "\\")) or name[1:3] in (":\\", ":/")


def _load(address: Address, settings: ChatSettings) -> bench.Subject:
    from bench_chat.subject import ChatSubject

    return ChatSubject(address, settings)


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [ChatModels()]
