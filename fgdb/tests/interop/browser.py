"""The graph page in Chromium and Firefox. Set FGDB_SCREENSHOTS to a folder to keep a picture of each test's end."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

# For what depends on the browser's engine: layout, input, selection and the formats of numbers and times.
# Only Chromium lets a test read the clipboard, move fingers or turn scripts off.
in_firefox_too = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True, scope="module")


def launch_chromium(playwright):
    chromium = shutil.which("chromium")
    assert chromium, "install Chromium"
    flags = ["--disable-quic", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    # An animated scroll would still be under way when a test goes on.
    flags.append("--disable-smooth-scrolling")
    return playwright.chromium.launch(executable_path=chromium, args=flags)


def launch_firefox(playwright):
    """With this channel, Playwright drives Firefox as users have it, and not a patched build of its own."""
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    assert firefox, "install Firefox"
    settings = {"network.dns.disabled": True, "general.smoothScroll": False}
    return playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, firefox_user_prefs=settings)


@pytest.fixture(scope="module")
def browser(request):
    launch = {"chromium": launch_chromium, "firefox": launch_firefox}[getattr(request, "param", "chromium")]
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def show(browser, request):
    """Opens a store's page. Afterwards it must have had no error and made no request."""
    options = {"viewport": {"width": 1500, "height": 1000}, "timezone_id": "Asia/Tokyo"}
    if browser.browser_type.name == "chromium":
        options |= {"has_touch": True, "permissions": ["clipboard-read", "clipboard-write"]}
    context = browser.new_context(**options)
    page = context.new_page()
    problems = []

    def on_dialog(dialog):
        problems.append(dialog)
        dialog.dismiss()

    def on_request(sent):
        if not sent.is_navigation_request() and not sent.url.startswith("data:"):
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
