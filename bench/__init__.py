"""MathSense Bench measures how human-like a vision model's sense of geometry and number is.

The names in `__init__.pyi` load on first use, so that `import bench` and `bench --help` stay quick.
"""

import os

import lazy_loader

# Both libraries read these as they are imported, which any plugin may do. Workers and jobs inherit them.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
