"""The bar that every page has to meet."""

from urllib.parse import quote

from axe_playwright_python.sync_playwright import Axe
from django.test import Client

DESKTOP = {"width": 1360, "height": 860}
SMALLEST_PHONE = {"width": 320, "height": 640}
HOSTILE = "<script>alert(1)</script> <img src=x onerror=alert(2)> {{ 7|add:7 }}"


def bank_url(bank_id, path=""):
    return f"/banks/{quote(bank_id, safe='')}/{path}"


def session_cookie(membership):
    client = Client()
    client.force_login(membership.user)
    return client.cookies["sessionid"].value


def assert_accessible(page):
    """No serious or critical finding by axe, in either theme."""
    # Preloading would fetch the stylesheets again, only for a rule about screen rotation.
    options = {"resultTypes": ["violations"], "preload": 0}
    for theme, only in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=theme)
        findings = [
            (theme, violation["id"], node["html"], node["failureSummary"])
            for violation in Axe().run(page, options=options | only).response["violations"]
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]
        assert findings == [], findings


def assert_fits_a_phone(page):
    """Nothing scrolls sideways at 320 px."""
    before = page.viewport_size
    page.set_viewport_size(SMALLEST_PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    assert width <= SMALLEST_PHONE["width"], f"The page is {width} px wide."
    page.set_viewport_size(before)
