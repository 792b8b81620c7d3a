"""Chat models that take images, behind any server that speaks OpenAI's chat-completions protocol."""

import bench
from bench_chat.family import ChatModels


@bench.hookimpl
def bench_models() -> list[bench.ModelFamily]:
    return [ChatModels()]
