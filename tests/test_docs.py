"""The manual's links lead somewhere, and its contents are complete."""

import re

from support.command import ROOT

DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), *ROOT.glob("examples/*/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def links(page):
    found = re.findall(r'(?:\]\(|<img src=")([^\s)"]+)', re.sub(r"`[^`\n]*`", "", prose(page)))
    return [link for link in found if "://" not in link]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_has_its_file_and_its_heading():
    pages = [page for page in PAGES if page.name != "api.md"]  # which has a test of its own
    every = [(page, link) for page in pages for link in links(page)]
    assert len(every) > 300
    assert [(page.name, link) for page, link in every if not leads_somewhere(page, link)] == []


def test_the_contents_list_every_page():
    pages = {page.name for page in DOCS.glob("*.md")}
    assert pages - set(links(DOCS / "README.md")) == {"README.md"}
