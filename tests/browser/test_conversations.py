"""The Conversations page."""

from playwright.sync_api import expect

from tests.browser.checks import HOSTILE, assert_accessible, assert_fits_a_phone, bank_url
from tests.harness import ok


def test_a_conversation_is_found_read_and_erased(page, bank, worker_paused):
    def add(role, content, key="order%2F7", **fields):
        return ok(bank.post(f"/conversations/{key}/messages", role=role, content=content, **fields))

    page.goto(bank_url(bank.id, "memories/"))
    page.get_by_role("link", name="Conversations").click()
    expect(page.locator(".snippet")).to_contain_text("/banks/notes/conversations/chat-7/messages")

    add("user", "Hello", key="other", remember=False)
    add("system", HOSTILE, remember=False)
    add("user", "My parcel went to Porto.", tags=["user:mara"])
    bank.settle()
    with worker_paused():
        ok(bank.delete(f"/operations/{add('assistant', 'I sent a new one to Lisbon.')['operation_id']}"))
    page.reload()
    expect(page.locator(".row-link")).to_have_text(["order/7", "other"])
    page.get_by_label("Search conversations").fill("porto")
    expect(page.locator(".row-link")).to_have_text(["order/7"])
    assert_fits_a_phone(page)
    page.locator(".row-link").click()

    expect(page.locator(".source")).to_have_text([HOSTILE, "My parcel went to Porto.", "I sent a new one to Lisbon."])
    page.get_by_role("button", name="Retry").click()
    expect(page.locator(".turn.assistant .made")).to_contain_text("Lisbon")
    expect(page.locator(".turn.user .made")).to_contain_text("Porto")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_role("link", name="Newest first").click()
    expect(page.locator(".source").first).to_contain_text("Lisbon")
    page.get_by_role("link", name="User", exact=True).click()
    expect(page.locator(".source")).to_have_text(["My parcel went to Porto."])

    page.get_by_role("link", name="Erase").click()
    expect(page.locator(".dialog strong")).to_have_text(["3 messages", "2 memories"])
    page.get_by_role("button", name="Erase conversation").click()
    expect(page.locator(".row-link")).to_have_text(["other"])
    assert bank.memories() == []
