"""The Recall page shows how a recall went, and says where a missing memory was lost."""

from playwright.sync_api import expect

from tests.browser.checks import HOSTILE, assert_accessible, assert_fits_a_phone, bank_url
from tests.harness import ok

PORT = "The port mapping was wrong."
LOGINS = [f"The login failed at step {n} of the wizard." for n in range(8)]


def ask(page, query, **options):
    page.goto(bank_url("notes", "recall/"))
    page.get_by_label("Query").fill(query)
    if options:
        page.locator(".recall-options summary").click()
    for name, value in options.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Recall", exact=True).click()
    expect(page.locator(".funnel")).to_be_visible()


def expect_lost_at(page, words, stage, explanation):
    page.get_by_label("Expected something else?").fill(words)
    page.get_by_role("button", name="Why not?").click()
    expect(page.locator(".verdict .lost")).to_contain_text(stage)
    expect(page.locator(".verdict")).to_contain_text(explanation)


def test_why_not_names_each_stage_and_its_remedy_works(page, bank):
    bank.retain(PORT, tags=["infra"])
    bank.retain(*LOGINS, "Tomas is vegan.", tags=["mara"])
    bank.retain("Ana: The door is open.\nBen: Sounds good, cheers!", document_id="chat")
    ok(bank.patch(f"/memories/{bank.memory('vegan')['id']}", state="invalidated"))

    ask(page, "port", tags="mara")
    expect_lost_at(page, "zeppelin", "Stored", "Nothing in this bank has those words")
    expect_lost_at(page, "cheers", "Extracted", "no memory was made of them")
    expect_lost_at(page, "vegan", "Active", "It was retired")
    expect_lost_at(page, "port mapping", "Passes filters", "tagged “infra”")
    ask(page, "When do swallows migrate?")
    expect_lost_at(page, "port mapping", "Found", "No method found it")
    ask(page, "port", other='{"min_scores": {"final": 0.999}}')
    expect_lost_at(page, "port mapping", "Ranked", "under the floor of 0.999")
    ask(page, "login wizard step failed port", max_tokens="24")
    expect(page.locator(".budget-end")).to_contain_text("The token budget ends here")
    expect_lost_at(page, "port mapping", "Fits the budget", "budget of 24")
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("button", name="Run it that way").click()
    expect(page.locator(".verdict")).to_contain_text("It was returned")
    expect(page.locator(".results tr", has_text=PORT).locator(".badge")).to_have_text("new")


def test_an_agents_recall_opens_with_its_ranks_its_score_and_its_curl(page, bank):
    bank.retain(PORT, f"The port is called {HOSTILE}")
    query = f"Which port's mapping? {HOSTILE}"
    bank.recall(query, budget="low")

    page.goto(bank_url("notes", "recall/"))
    expect(page.locator(".recent-runs")).to_contain_text("Key: Tests")
    page.get_by_role("link", name=query).click()
    row = page.locator(".results tr", has_text=PORT)
    expect(row.locator("[data-label=Keyword]")).to_contain_text("#")
    row.get_by_text("Explain").click()
    expect(row.locator(".score-parts")).to_contain_text("Has the query's words")
    assert '"budget": "low"' in page.locator("#curl").text_content()
    assert page.locator("#recall script, #recall img").count() == 0
