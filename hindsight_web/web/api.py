"""The HTTP API: its routers, authentication, body parsing and error responses."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import register_converter
from django.urls.converters import StringConverter
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError, ValidationErrorContext
from ninja.parser import Parser
from ninja.security import HttpBearer

from banks.access import Actor
from banks.errors import Refusal, Unprocessable
from banks.keys import Kind, actor_for_key, admit
from banks.text import parse_json
from hindsight_web.web import monitoring
from hindsight_web.web.errors import as_refusal, refusal_for, refuse

LONGEST_ECHO = 500
MOST_PROBLEMS = 20_000


class IdConverter(StringConverter):
    """A path converter for ids. The middleware leaves "/" and "%" encoded, so that an id may hold them."""

    def to_python(self, value: str) -> str:
        return unquote(value)

    def to_url(self, value: str) -> str:
        return quote(value, safe="")


class PathIdConverter(IdConverter):
    """For an id that is often a file's path, whose slashes may also be typed as they are."""

    regex = "[^/]+(?:/[^/]+)*"


class KeyAuth(HttpBearer):
    kinds: Collection[Kind] = (Kind.AGENT,)

    def __call__(self, request: HttpRequest) -> Actor:
        words = request.headers.get(self.header, "").split()
        return self.authenticate(request, words[-1] if words else "")  # "Bearer" may be left out

    def authenticate(self, request: HttpRequest, token: str) -> Actor:
        actor = vars(request)["actor"] = actor_for_key(token)  # the audit log names a key that is refused, too
        return admit(actor, self.kinds)


class ManagementKeyAuth(KeyAuth):
    kinds = (Kind.MANAGEMENT,)


def name_action(run: Any) -> Callable[..., HttpResponse]:
    """Name the audit action after the route's function, since routes that share a path share a URL name."""
    name = run.__self__.view_func.__name__

    def named(request: HttpRequest, **arguments: Any) -> HttpResponse:
        vars(request)["action"] = name
        response: HttpResponse = run(request, **arguments)
        return response

    return named


class CleanParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return parse_json(request.body)


class Api(NinjaAPI):
    def validation_error_from_error_contexts(
        self, error_contexts: list[ValidationErrorContext[Any]]
    ) -> ValidationError:
        """Refuse to list a great many problems, which would take seconds and far more memory than the request did."""
        if sum(context.pydantic_validation_error.error_count() for context in error_contexts) > MOST_PROBLEMS:
            raise Unprocessable(f"More than {MOST_PROBLEMS:,} values are invalid. Send a small part to see why.")
        return super().validation_error_from_error_contexts(error_contexts)


register_converter(IdConverter, "id")
register_converter(PathIdConverter, "path_id")
api = Api(
    title="hindsight-web",
    version=monitoring.API_VERSION,
    description="An independent implementation of the Hindsight API.",
    auth=KeyAuth(),
    parser=CleanParser(),
    docs=Swagger(settings={"validatorUrl": None}),
)
api.add_decorator(name_action, mode="view")
api.add_router("", monitoring.router)
api.add_router("/v1/admin", "banks.teams.api.router", auth=ManagementKeyAuth())
api.add_router("/v1", "memories.api.templates.schema_router")
for module in (
    "memories.api.banks",
    "banks.api",
    "banks.aliases.api",
    "memories.api.templates",
    "memories.api.transfers",
    "memories.api.previews",
    "memories.api.retain",
    "memories.api.recall",
    "memories.api.reflect",
    "memories.api.checks",
    "memories.api.support",
    "memories.api.observations",
    "memories.api.changes",
    "memories.api.review",
    "memories.api.matching",
    "memories.api.mental_models",
    "memories.api.knowledge",
    "memories.api.directives",
    "memories.api.memories",
    "memories.api.documents",
    "memories.api.conversations",
    "memories.api.entities",
    "memories.api.end_users",
    "memories.api.end_user_facts",
    "memories.api.overview",
    "banks.operations.api",
    "banks.webhooks.api",
    "banks.audit.api",
    "memories.api.diagnostics",
):
    api.add_router("/v1/default", f"{module}.router")


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    body = None
    if request.content_type != "multipart/form-data":
        with suppress(ValueError, Refusal):
            body = parse_json(request.body)
    return JsonResponse({"detail": [_problem(request, body, each) for each in error.errors[:50]]}, status=422)


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    cause = error.__cause__
    if isinstance(cause, Exception) and (refusal := as_refusal(cause)):
        return refuse(request, refusal)
    message = f"The body is not valid JSON: {cause or error}."
    problem = {"type": "json_invalid", "loc": ["body"], "msg": message, "input": None}
    return JsonResponse({"detail": [problem]}, status=422)


@api.exception_handler(Exception)
def failed(request: HttpRequest, error: Exception) -> HttpResponse:
    if refusal := refusal_for(request, error):
        return refuse(request, refusal)
    raise error


def _problem(request: HttpRequest, body: Any, problem: dict[str, Any]) -> dict[str, Any]:
    source, *place = problem["loc"]
    if place and place[0] in ("body", "query") and (source == "body" or len(place) > 1):  # our argument's name
        del place[0]
    given: Any = None
    if source == "query" and place:
        given = request.GET.get(place[0])
    elif source == "body":
        given = body
        for step in place:  # a missing field, or the name of a union's member, leads nowhere
            if isinstance(given, dict | list):
                with suppress(LookupError, TypeError):
                    given = given[step]
    holds_secrets = getattr(request, "action", "").endswith("_webhook")
    echo = None if holds_secrets or len(json.dumps(given)) > LONGEST_ECHO else given
    return {"type": problem["type"], "loc": [source, *place], "msg": problem["msg"], "input": echo}
