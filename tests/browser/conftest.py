"""A real browser. Any script error, refused resource or missing asset fails the test that caused it."""

import os
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.checks import DESKTOP, session_cookie
from tests.harness import launch_browser

PATIENCE_MS = 30_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    # Playwright runs an event loop in this thread, which Django takes for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield launch_browser(playwright)
    del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


@pytest.fixture
def open_page(browser, server):
    """`open_page(membership)` is a tab where that person is signed in. With no one, it is a stranger's."""
    contexts, errors = [], []

    def note(message):
        refusal = re.search(r"status of 4\d\d", message.text) and "/static/" not in message.location["url"]
        if message.type == "error" and not refusal:
            errors.append(message.text)

    def make(membership=None, **options):
        context = browser.new_context(**{"base_url": server.url, "viewport": DESKTOP} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        if membership:
            context.add_cookies([{"name": "sessionid", "value": session_cookie(membership), "url": server.url}])
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield make
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(open_page, owner):
    return open_page(owner)
