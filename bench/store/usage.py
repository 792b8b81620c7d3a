"""What the cache holds, and clearing it."""

import shutil
from collections.abc import Iterable

from bench.api.errors import UsageError, nearest
from bench.api.files import cache_dir

SECTIONS = {
    "embeddings": "each model's vectors",
    "stimuli": "drawn stimuli",
    "figures": "the board's figures",
    "models": "what is known about each model without loading it",
    "downloads": "downloaded weights",
    "trained": "networks trained on first use",
    "replies": "chat models' replies, which were paid for",
}
CHEAP = ("embeddings", "stimuli", "figures", "models")


def section_size(section: str) -> tuple[int, int]:
    """How many files and bytes a section holds."""
    sizes = [path.stat().st_size for path in cache_dir(section).rglob("*") if path.is_file()]
    return len(sizes), sum(sizes)


def clear(sections: Iterable[str]) -> int:
    """Remove sections, and nothing else that lies in the cache folder. Returns the bytes freed."""
    chosen = list(sections)
    if unknown := [section for section in chosen if section not in SECTIONS]:
        raise UsageError(f"The cache has no section '{unknown[0]}'.{nearest(unknown[0], SECTIONS)}")
    freed = 0
    for section in chosen:
        if cache_dir(section).is_dir():
            freed += section_size(section)[1]
            shutil.rmtree(cache_dir(section))
    return freed
