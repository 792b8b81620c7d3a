"""What a score must beat: raw pixels, low-level cues, and random weights."""

from functools import partial
from importlib.metadata import version

import bench
from bench.api.files import digest, source_digest
from bench_timm.catalogue import catalogue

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
    from bench_timm.build import create_untrained
    from bench_timm.network import as_network

    return as_network(create_untrained(arch, seed))


def _pixels() -> bench.Encoder:
    from bench_baselines.encoders import pixels

    return bench.Encoder(pixels, size=64)


def _lowlevel() -> bench.Encoder:
    from bench_baselines.encoders import lowlevel

    return bench.Encoder(lowlevel)


def _compactness() -> bench.Encoder:
    from bench_baselines.encoders import compactness

    return bench.Encoder(compactness)


def _no_weights() -> str:
    return "no weights"


@bench.hookimpl
def bench_models() -> list[bench.Model | bench.ModelFamily]:
    return [
        bench.Model("pixels", _pixels, _no_weights, baseline=True, note="The ink itself, in grey at 64 x 64."),
        bench.Model(
            "lowlevel",
            _lowlevel,
            _no_weights,
            baseline=True,
            note="Knows only the ink's area, edge length and convex-hull area.",
        ),
        bench.Model(
            "compactness",
            _compactness,
            _no_weights,
            baseline=True,
            note="Knows only one number: the square of the ink's edge length, over its area.",
        ),
        Untrained(),
    ]
