"""Chromium, and the three screens on which pages are tested."""

import shutil

import pytest

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "tablet": {"viewport": {"width": 768, "height": 1024}, "has_touch": True},
    "phone": {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True},
}
UNUSED = (
    # Drawing its own toolbar costs more than half a second in each new window.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton"),
    *("SpareRendererForSitePerProcess", "AudioServiceOutOfProcess", "RenderDocument"),
    # This list replaces Playwright's, which keeps the browser from going online by itself and from ignoring a tap.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "Translate", "PaintHolding"),
)
"""No test needs these parts of Chromium."""
FEWER_PROCESSES = ("--in-process-gpu", "--enable-features=NetworkServiceInProcess2", "--disable-site-isolation-trials")
"""Each tab still has a process of its own."""


def launched():
    """Yield Chromium with its back/forward cache, which Playwright turns off by default."""
    sync_api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            ignore_default_args=["--disable-back-forward-cache"],
            args=["--disable-gpu", f"--disable-features={','.join(UNUSED)}", *FEWER_PROCESSES],
        )
