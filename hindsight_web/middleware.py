import time
import uuid
from collections.abc import Callable
from urllib.parse import unquote

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, QueryDict

from banks.audit.recording import record_request
from banks.errors import Refusal
from hindsight_web.failures import API_PATHS, API_PREFIX, as_refusal, refuse, wrong_method
from hindsight_web.monitoring import REQUEST_SECONDS
from hindsight_web.unsupported import unsupported

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "font-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)


class RequestMiddleware(Middleware):
    """Checks and tidies the address of a request, and sets the headers that every response has."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        request.META["REQUEST_ID"] = uuid.uuid4().hex[:12]
        try:
            _check_address(request)
        except Refusal as refusal:
            response = refuse(request, refusal)
        else:
            response = self.get_response(request)
        unrouted = response.status_code == 405 or (response.status_code == 404 and not request.resolver_match)
        if unrouted and (reason := unsupported(request.method or "", request.path_info)):
            response = refuse(request, reason)
        elif response.status_code == 405:
            response = wrong_method(request, response.get("Allow", ""))
        if request.is_secure():  # behind a TLS proxy; on loopback there is no TLS, and such a cookie would be lost
            for cookie in response.cookies.values():
                cookie["secure"] = True
        response["X-Request-Id"] = request.META["REQUEST_ID"]
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        response.setdefault("Cache-Control", "no-store")
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        route = request.resolver_match.route if request.resolver_match else "unknown"
        REQUEST_SECONDS.labels(route, response.status_code).observe(time.perf_counter() - started)
        return response


class AuditMiddleware(Middleware):
    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        record_request(request, response.status_code)
        return response


class RefusalMiddleware(Middleware):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        refusal = as_refusal(error)
        return refuse(request, refusal) if refusal else None


def _check_address(request: HttpRequest) -> None:
    # A key proves who is calling the API. Cookies do not, so pages answer only under names that we know.
    if not request.path.startswith(API_PATHS):
        try:
            request.get_host()
        except DisallowedHost:
            raise Refusal("This server does not answer to that name. Add it to HINDSIGHT_ALLOWED_HOSTS.") from None
    if "\x00" in request.path:
        raise Refusal("An id in the address cannot contain a NUL character.")
    if "%00" in (query := request.META.get("QUERY_STRING", "")):
        request.GET = QueryDict(query.replace("%00", ""))
    raw_path = getattr(request, "scope", {}).get("raw_path")
    if raw_path and request.path.startswith(API_PREFIX):
        # The document "book%2Fchunks" is not the chunk list of "book", so "/" and "%" stay encoded until routed.
        segments = (unquote(segment) for segment in raw_path.decode(errors="replace").split("/"))
        request.path_info = "/".join(segment.replace("%", "%25").replace("/", "%2F") for segment in segments)
