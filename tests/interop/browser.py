"""The graph page in headless Chromium. Set FGDB_SCREENSHOTS to a folder to keep a picture of each test's end."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        # An animated scroll would still be under way when a test goes on.
        flags.append("--disable-smooth-scrolling")
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def show(browser, request):
    """Opens a store's page. Afterwards it must have had no error and made no request."""
    context = browser.new_context(
        viewport={"width": 1500, "height": 860},
        timezone_id="Asia/Tokyo",
        has_touch=True,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page = context.new_page()
    problems = []

    def on_dialog(dialog):
        problems.append(dialog)
        dialog.dismiss()

    def on_request(sent):
        if not sent.is_navigation_request():
            problems.append(sent.url)

    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", on_dialog)
    page.on("request", on_request)

    def show(store, *args):
        path = store.json("graph", *args)[0]["path"]
        page.goto(Path(path).as_uri())
        return page

    yield show
    if "FGDB_SCREENSHOTS" in os.environ:
        page.screenshot(path=Path(os.environ["FGDB_SCREENSHOTS"], request.node.name + ".png"))
    context.close()
    assert problems == []


def node(page, name, graph="og"):
    return page.locator(f"#{graph} .node").filter(has=page.get_by_text(name, exact=True))


def names(page, selector):
    return set(page.locator(f"{selector} .name").all_text_contents())


def settle(page):
    """The page draws on the next animation frame, so this waits for two."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def find(page, query):
    """Searches, and selects the first result."""
    page.fill("#search", query)
    page.keyboard.press("Enter")
    settle(page)


def fact(page, name):
    """The value of one row of the panel."""
    return page.locator(f"#details dt:text-is('{name}') + dd")
