"""The Connect page."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.checks import assert_accessible, assert_fits_a_phone, bank_url
from tests.harness import BankApi, ok

BANK = 'Ана\'s "100%" $HOME <img src=x onerror=alert(1)>'


@pytest.mark.slow
def test_a_copied_snippet_runs_and_the_page_notices(open_page, owner, join, http, key, server):
    bank = BankApi(http, BANK)
    ok(http.put(bank.path, json={}))
    page = open_page(owner, permissions=["clipboard-read", "clipboard-write"])
    page.goto(bank_url(BANK))
    page.get_by_role("link", name="more ways to connect").click()
    expect(page.locator("#signs")).to_contain_text("Waiting for an agent's first call")
    expect(page.locator("main").get_by_role("link", name="API keys")).to_be_visible()

    page.get_by_role("link", name="Flowise").click()
    expect(page.locator(".snippet", has_text="API URL").locator("code")).to_have_text(server.url)
    expect(page.locator(".snippet", has_text="Default Bank ID").locator("code")).to_have_text(BANK)
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("link", name="curl").click()
    page.get_by_role("button", name="Copy Retain and recall").click()
    retain, recall = page.evaluate("navigator.clipboard.readText()").split("\n\n")
    for command, news in ((retain, "last written to just now"), (recall, "The key “Tests” last recalled just now")):
        subprocess.run(["sh", "-c", command], env=os.environ | {"HINDSIGHT_API_KEY": key}, check=True)
        expect(page.locator("#signs")).to_contain_text(news)
    page.get_by_role("link", name="See what it got").click()
    expect(page.get_by_text("Mara runs Node 20 on Debian.").first).to_be_visible()

    viewer = open_page(join("viewer", owner.team))
    viewer.goto(bank_url(BANK, "connect/?client=unknown"))
    expect(viewer.get_by_text("Ask an admin of your team")).to_be_visible()
    expect(viewer.get_by_role("link", name="Python")).to_have_attribute("aria-current", "page")
