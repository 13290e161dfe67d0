from django.http import HttpResponse
from django.urls import path

from hindsight_web.api import api

urlpatterns = [path("setup/<token>", lambda request, token: HttpResponse(), name="setup"), path("", api.urls)]
handler404 = "hindsight_web.failures.not_found"
handler500 = "hindsight_web.failures.server_error"
