"""A score must beat these baselines: raw pixels, low-level cues, descriptors of shape, and random weights."""

from functools import partial
from importlib.metadata import version

import bench
from bench.api.files import digest, source_digest
from bench.api.model import DEFAULT_SIZE
from bench_timm.names import catalogue

UNTRAINED = "untrained:"


class Untrained(bench.ModelFamily):
    summary = "random weights in any timm architecture: untrained:ARCH[#seed=N]"
    parameters = ("seed",)

    def claims(self, spec: bench.Spec) -> bool:
        return spec.base.startswith(UNTRAINED) and spec.epochs is None

    def names(self) -> list[str]:
        return [f"{UNTRAINED}resnet50"]

    def resolve(self, spec: bench.Spec) -> list[bench.Model]:
        arch, seed = spec.base.removeprefix(UNTRAINED), spec.seed
        arch = catalogue().require(arch)
        return [
            bench.Model(
                UNTRAINED + arch + (f"#seed={seed}" if seed else ""),
                partial(_untrained, arch, seed),
                lambda: digest(arch, seed, version("timm"), version("torch"), source_digest("bench_timm")),
                baseline=True,
                fingerprint_is_complete=True,
                note="Random weights: what the architecture gives without learning.",
            )
        ]


def _untrained(arch: str, seed: int) -> bench.Network:
    from bench_timm.build import as_network, create_untrained

    return as_network(create_untrained(arch, seed))


def _encoder(name: str, size: int) -> bench.Encoder:
    import bench_baselines.encoders as encoders

    return bench.Encoder(getattr(encoders, name), size)


def _baseline(name: str, note: str, size: int = DEFAULT_SIZE) -> bench.Model:
    return bench.Model(name, partial(_encoder, name, size), lambda: "no weights", baseline=True, note=note)


@bench.hookimpl
def bench_models() -> list[bench.Model | bench.ModelFamily]:
    return [
        _baseline("pixels", "The ink itself, in grey at 64 x 64.", size=64),
        _baseline("lowlevel", "Knows only the ink's area, edge length and convex-hull area."),
        _baseline("compactness", "Knows only one number: the square of the ink's edge length, over its area."),
        _baseline("shape", "Knows only four classical descriptors of the ink's shape, and not its place or size."),
        Untrained(),
    ]
