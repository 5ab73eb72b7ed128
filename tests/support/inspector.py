"""The inspector's page, and what can be measured on it."""

import re

from support.browser import open_page
from support.command import eventually
from support.phones import start_listening

LAPTOP, NARROW = {"width": 1366, "height": 768}, {"width": 390, "height": 780}


def inspect(pipe, browser, *flags, file="p.toml"):
    """Returns the run and its page."""
    run, _ = start_listening(pipe, file, "--headless", "--inspect", *flags)
    url = eventually(lambda: re.search(r"open (http://\S+)", "\n".join(pipe.lines("said"))))[1]
    return run, open_page(browser, url, viewport=LAPTOP)


def plot(page, output, number):
    page.get_by_label("Output", exact=True).select_option(output)
    page.get_by_label("Number", exact=True).select_option(number)
    page.get_by_role("button", name="Plot", exact=True).click()
    return page.locator("#plots figure").nth(page.locator("#plots figure").count() - 1)
