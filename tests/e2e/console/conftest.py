"""A real Chromium. Without one these tests skip, unless LINEAL_TEST_BROWSER insists on them."""

import os
import shutil
from importlib.util import find_spec
from urllib.parse import urlsplit

import pytest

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


@pytest.fixture
def page(browser, refusals, request):
    """Fails its test on a console error, or on a request to a second place."""
    if "deployment" in request.fixturenames:
        request.getfixturevalue("deployment")  # So that it outlasts a page that is still asking.
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(PATIENCE * 1000)
        addresses, errors = [], []
        context.on("request", lambda request: addresses.append(urlsplit(request.url)))
        context.on("console", lambda line: line.type == "error" and errors.append(line.text))
        context.on("weberror", lambda error: errors.append(str(error.error)))
        yield context.new_page()
    assert len({at.netloc for at in addresses if at.scheme not in ("blob", "data")}) == 1
    expected = [f"the server responded with a status of {status}" for status in refusals]
    assert [error for error in errors if not any(text in error for text in expected)] == []
