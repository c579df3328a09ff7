"""A real Chromium. Without one these tests skip, unless LINEAL_TEST_BROWSER insists on them."""

import os
import shutil
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest

from tests.e2e.console.steps import is_error
from tests.e2e.harness import PATIENCE

# Chromium would otherwise call its makers.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

# Forgets the visit, and stops the page's polling. Gives false if the console is not open.
_LEAVE = """async () => {
    if (!document.querySelector(".masthead")) return false;
    sessionStorage.clear();
    location.hash = `/nowhere/${Date.now()}`;
    await new Promise((left) => addEventListener("hashchange", left, { once: true }));
    return true;
}"""


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would be in other tests' way."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not (chromium and find_spec("playwright")):
        give_up = pytest.fail if os.environ.get("LINEAL_TEST_BROWSER") else pytest.skip
        give_up("needs chromium on PATH and `uv sync --group browser`")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    return expect


@pytest.fixture
def refusals():
    """A test lists here the HTTP statuses that it provokes, since Chromium logs each one."""
    return []


@pytest.fixture(scope="module")
def tab(browser):
    """Shared, since loading the console takes longer than most tests."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


@pytest.fixture
def page(tab, refusals, request):
    """Fails its test on a console error, or on a request to a second place."""
    has_own_server = "deployment" in request.fixturenames
    if has_own_server:
        request.getfixturevalue("deployment")  # So that it outlasts a page that is still asking.
        tab.goto("about:blank")
    addresses, errors = [], []
    listeners = {
        "request": lambda sent: addresses.append(urlsplit(sent.url)),
        "console": lambda line: is_error(line) and errors.append(line.text),
        "weberror": lambda error: errors.append(str(error.error)),
    }
    for event, listener in listeners.items():
        tab.context.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    yield tab
    for event, listener in listeners.items():
        tab.context.remove_listener(event, listener)
    tab.unroute_all()
    if has_own_server or not tab.evaluate(_LEAVE):
        tab.goto("about:blank")
    assert len({at.netloc for at in addresses if at.scheme not in ("blob", "data")}) == 1
    expected = [f"the server responded with a status of {status}" for status in refusals]
    assert [error for error in errors if not any(text in error for text in expected)] == []
