from django.utils import timezone
from playwright.sync_api import expect

from memories.models import Memory
from tests.browser.checks import HOSTILE, assert_accessible, assert_fits_a_phone, bank_url
from tests.harness import eventually


def test_the_evidence_shows_what_supports_precedes_and_echoes_a_belief(page, bank):
    bank.retain("Lucia lives in Porto.", timestamp="2022-03-01T10:00:00Z")
    bank.retain("Lucia moved to Ghent.", timestamp="2024-03-01T10:00:00Z", document_id=HOSTILE)
    bank.retain("Lucia lives in Ghent.", timestamp="2025-03-01T10:00:00Z")
    bank.retain("User: thanks\nAssistant: Lucia lives in Ghent.")
    (observation,) = bank.consolidate()

    page.goto(bank_url(bank.id, f"memories/{observation['id']}/evidence/"))
    expect(page.get_by_role("region", name="The observation")).to_contain_text("Until 1 Mar 2024")
    for heading in ("Supported by 2 facts", "Replaces 1 earlier fact", "Echoed 1 time by the agent"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    expect(page.get_by_role("link", name=HOSTILE)).to_be_visible()
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_a_failed_fact_shows_its_cause_and_a_member_can_recover_it(page, open_page, join, owner, bank):
    bank.retain("Bo fires a kiln.")
    failure = {"consolidation_failed_at": timezone.now(), "consolidation_error": "The model declined."}
    Memory.objects.filter(bank__team=owner.team).update(**failure)
    address = bank_url(bank.id, "memories/unconsolidated/")

    viewer = open_page(join("viewer", owner.team))
    viewer.goto(address)
    expect(viewer.get_by_text("The model declined.")).to_be_visible()
    expect(viewer.get_by_role("button", name="Recover")).to_have_count(0)

    page.goto(address)
    assert_fits_a_phone(page)
    page.get_by_role("button", name="Recover 1 fact").click()
    expect(page.get_by_role("heading", name="No fact is held back")).to_be_visible()
    assert eventually(lambda: bank.memories(type="observation"))
