"""A real browser for the pages' tests. GOODARM_TEST_SCREENSHOTS names a folder for pictures of them."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import goodarm as ga
from tests.support.ci import lacking

CHROMIUM = os.environ.get("GOODARM_TEST_CHROMIUM") or shutil.which("chromium")
FIREFOX = shutil.which("firefox")
WIDE, NARROW = {"width": 1280, "height": 900}, {"width": 360, "height": 740}

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")  # for longer, its event loop would stand in the way of other tests'
def browser(request):
    is_firefox = getattr(request, "param", None) == "firefox"
    if not (FIREFOX if is_firefox else CHROMIUM):
        lacking("Install Firefox." if is_firefox else "Install Chromium, or give its path in GOODARM_TEST_CHROMIUM.")
    with sync_playwright() as playwright:
        if is_firefox:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that must raise no error, and load nothing from elsewhere."""
    with browser.new_context(viewport=WIDE) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: re.match(r"(blob:)?http://127\.0\.0\.1:", sent.url) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else faults.append(dialog))
        yield page
    assert faults == []


def look(page, name):
    """Check that the page fits a desk and a phone, and that axe-core finds nothing serious in it."""
    expect(page.locator('[aria-busy="true"]:visible')).to_have_count(0)
    before = page.viewport_size
    for label, size in (("narrow", NARROW), ("wide", WIDE)):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("GOODARM_TEST_SCREENSHOTS"):
            page.evaluate("scrollTo(0, 0)")  # or the bar would lie across the middle
            page.screenshot(path=Path(folder, f"{name}-{label}.png"), full_page=True)
    page.set_viewport_size(before)
    found = Axe().run(page).response["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert not serious, [(each["id"], [node["html"] for node in each["nodes"][:3]]) for each in serious]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name, exact=True).click()


def follow(page, name):
    """Follow a link, and wait for the next page's scripts. A test can choose a file while its field is still hidden."""
    with page.expect_event("load"):
        page.get_by_role("link", name=name).click()


@contextmanager
def held(page, route):
    """Keep the next request to a route, and so all that follow it, waiting until the block ends."""
    requests = []
    page.route(f"**/page/{route}*", lambda request: requests.append(request), times=1)
    yield
    while not requests:
        page.evaluate("0")  # lets Playwright hand it over
    requests[0].continue_()


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def fates(path):
    with ga.Study.open(path) as study:
        return study.export().select("status", "value").rows()
