import json
import re

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import CHROMIUM, FIREFOX, WIDE
from tests.support.ci import lacking
from tests.support.serving import home_client
from tests.web.previewing import YIELDS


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


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    with home_client(tmp_path_factory.mktemp("studies")) as client:

        def reading(content, question=YIELDS, look=None, window=None, **how):
            query = {"name": "t.csv", "how": json.dumps(how), "asked": json.dumps({"question": question, "look": look})}
            answer = client.post("/page/file", content=content, params=query | (window or {}))
            assert answer.is_success, answer.text
            return answer.json()

        yield reading
