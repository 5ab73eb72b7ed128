"""Chromium, as a phone or a desktop."""

import os
import shutil
from contextlib import contextmanager

import pytest

from support.system import IS_WINDOWS

if IS_WINDOWS:
    expect = None  # no test gets as far as using it
else:
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)

PHONE = {"is_mobile": True, "has_touch": True, "device_scale_factor": 2}
UPRIGHT, SIDEWAYS = {"width": 390, "height": 780}, {"width": 780, "height": 360}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    if IS_WINDOWS:
        pytest.skip("there is no Chromium for Wine, and the pages are the same on any system")
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


def open_page(browser, url, before="", **options):
    """`page.errors` gathers what goes wrong on it."""
    page = browser.new_context(ignore_https_errors=True, **options).new_page()
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    page.add_init_script(before)
    page.goto(url)
    return page


class Motion:
    """Chromium's own emulation of a phone's sensors and screen."""

    def __init__(self, page):
        self._devtools = page.context.new_cdp_session(page)

    def hold(self, beta=0, gamma=0, alpha=0):
        angles = {"alpha": alpha, "beta": beta, "gamma": gamma}
        self._devtools.send("DeviceOrientation.setDeviceOrientationOverride", angles)

    def turn_screen(self, angle):
        kinds = ["portraitPrimary", "landscapePrimary", "portraitSecondary", "landscapeSecondary"]
        screen = {"type": kinds[angle // 90], "angle": angle}
        size = SIDEWAYS if angle % 180 else UPRIGHT
        metrics = {**size, "deviceScaleFactor": 2, "mobile": True, "screenOrientation": screen}
        self._devtools.send("Emulation.setDeviceMetricsOverride", metrics)
