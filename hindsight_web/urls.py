from allauth.account import views as account
from django.urls import include, path
from django.views.generic import RedirectView

from hindsight_web.api import api

PAGES = [
    "hindsight_web.frame",
    "hindsight_web.first_run",
    "memories.pages",
    "memories.constellation.pages",
    "memories.entities.pages",
    "memories.observations.pages",
    "memories.recall.pages",
    "memories.reflect.pages",
    "memories.mental_models.pages",
    "memories.directives.pages",
    "memories.retain.pages",
    "banks.operations.pages",
    "banks.teams.pages",
    "banks.audit.pages",
]

urlpatterns = [
    path("sign-in/", account.login, name="account_login"),
    path("sign-out/", account.logout, name="account_logout"),
    path("inactive/", account.account_inactive, name="account_inactive"),
    path("favicon.ico", RedirectView.as_view(url="/static/logo.svg")),
    *(path("", include(module)) for module in PAGES),
    path("", api.urls),
]
handler404 = "hindsight_web.failures.not_found"
handler500 = "hindsight_web.failures.server_error"
