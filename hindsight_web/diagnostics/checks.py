"""Checks of each part of a deployment. The setup page shows the quick ones, and `doctor` runs them all."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.db import DatabaseError, connection
from django.template.defaultfilters import pluralize
from django.utils import timezone

from banks.config import server_config
from banks.errors import Refusal
from banks.languages import AUTO, ENGLISH
from banks.models import Operation
from banks.operations import queue
from hindsight_web.celery import app
from hindsight_web.config.environment import describe_ignored
from hindsight_web.config.logs import describe
from hindsight_web.diagnostics.health import storage_problem
from hindsight_web.storage.database import connect, migrations_are_due
from hindsight_web.storage.secret_key import check_secret_key
from memories.language import chat_reranker, llm
from memories.language.inference import multilingual
from memories.language.inference.registry import embedder, prepare_models
from memories.language.inference.remote_settings import embedding_service, reranking_service
from memories.models import SearchIndex
from memories.reflect.reading.models import fetch_reader
from memories.store.llm_choice import current_model, is_set_by_environment
from memories.support import likeness

Tone = Literal["ok", "note", "danger"]
Finding = tuple[Tone, str]

OLDEST_PGVECTOR = [0, 8]
CLOCK_TOLERANCE = timedelta(seconds=5)  # well within a lease
LONG_WAIT = timedelta(minutes=10)
MODEL_TIMEOUT = 60  # seconds: a local server may have to load the model first


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    tone: Tone
    finding: str


def quick_checks() -> list[Check]:
    checks = {"Database": _database, "Worker": _worker, "Search models": _models, "Language model": _language_model}
    return [_run(name, check) for name, check in checks.items()]


def all_checks() -> Iterator[Check]:
    yield _run("Settings", _settings)
    yield (database := _run("Database", _database_and_schema))
    for name, check in {"Secret key": _secret_key, "Broker": _broker, "Worker": _worker, "Queue": _queue}.items():
        if database.tone != "danger" or (check is _broker and settings.BROKER_URL):
            yield _run(name, check)
        else:
            yield Check(name, "note", "Not checked, since it needs the database.")
    yield _run("Search models", _all_models)
    yield _run("Other languages", lambda: _multilingual_models(ask_database=database.tone != "danger"))
    if is_set_by_environment() or database.tone != "danger":
        yield _run("Language model", lambda: _ping(current_model()) or _language_model())
    else:
        yield Check("Language model", "note", "Not checked, since it needs the database.")
    yield _run("Vision model", lambda: _ping(llm.configured_vision_model()) or ("note", "None is set."))


def try_model(model: llm.LanguageModel) -> Check:
    return _run("Language model", lambda: _ping(model) or _language_model())


def _run(name: str, check: Callable[[], Finding]) -> Check:
    try:
        return Check(name, *check())
    except (Refusal, DatabaseError) as problem:
        return Check(name, "danger", str(problem).partition("\n")[0])
    except OSError as error:
        return Check(name, "danger", f"A file could not be used ({error.strerror}).")


def _settings() -> Finding:
    server_config()
    if ignored := describe_ignored():
        return "note", " ".join(ignored)
    return "ok", f"The data folder is {settings.DATA_DIR}."


def _database_and_schema() -> Finding:
    with connect() as direct:  # says at once why it cannot, where the pool would only time out
        (there,) = direct.execute("SELECT now()").fetchall()[0]
        skew = abs(there - timezone.now())
    if skew > CLOCK_TOLERANCE:
        return "danger", f"Its clock is {skew.total_seconds():.0f} s from this machine's. Run NTP on every machine."
    if migrations_are_due():
        return "danger", "Its tables are missing or out of date. Starting `serve`, `web` or `worker` mends that."
    return _database()


def _database() -> Finding:
    query = "SELECT current_setting('server_version'), extversion FROM pg_extension WHERE extname = 'vector'"
    with connection.cursor() as cursor:
        cursor.execute(query)
        versions = cursor.fetchone()
    if not versions:
        return "danger", "The pgvector extension is missing. Point DATABASE_URL at a PostgreSQL that has it."
    if [int(part) for part in versions[1].split(".")[:2]] < OLDEST_PGVECTOR:
        return "danger", f"pgvector {versions[1]} is too old. Install 0.8 or later, then: ALTER EXTENSION vector UPDATE"
    if problem := storage_problem():
        return "danger", problem
    return "ok", f"PostgreSQL {versions[0].split()[0]} with pgvector {versions[1]}."


def _secret_key() -> Finding:
    check_secret_key()
    return "ok", "It is the one that the database was set up under."


def _broker() -> Finding:
    if not settings.BROKER_URL:
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM pgmq.q_celery LIMIT 1")
        return "ok", "The queue is in the database."
    with app.connection_for_write() as broker:
        try:
            broker.connect()
        except Exception as error:  # each broker's driver has errors of its own
            cure = "Start it, or correct the address and password in CELERY_BROKER_URL."
            return "danger", f"{broker.as_uri()} cannot be used: {describe(error.__cause__ or error)}. {cure}"
        return "ok", f"{broker.as_uri()} answers."


def _worker() -> Finding:
    if count := queue.live_workers().count():
        return "ok", f"{count} running, and ready for background work."
    return "danger", "Not heard from yet. It takes a few seconds to start; on your own, run “hindsight-web worker”."


def _queue() -> Finding:
    if (wait := queue.longest_wait()) > LONG_WAIT:
        minutes = wait // timedelta(minutes=1)
        return "danger", f"Work has waited {minutes} minutes. Check that workers reach the broker, or run more of them."
    if failed := Operation.objects.filter(status=Operation.Status.FAILED, superseded=False).count():
        return "note", f"{failed} operation{pluralize(failed)} failed. Each bank's Operations page says why."
    return "ok", "No work is overdue, and none has failed."


def _models() -> Finding:
    embedder().passages(["A first sentence."])
    return "ok", f"{embedder().name} {'answers' if embedding_service() else 'is loaded'}."


def _all_models() -> Finding:
    prepare_models()
    fetch_reader()
    chat_reranker.fetch()
    likeness.load_models()  # the judge's too, so that a server without a network can be given them all
    return _models()


def _multilingual_models(*, ask_database: bool) -> Finding:
    by_default = server_config().language not in (AUTO, ENGLISH)
    if not (by_default or (ask_database and SearchIndex.objects.exclude(language=ENGLISH).exists())):
        return "ok", "No bank is known to need the multilingual models, so they are not fetched."
    if ask_database and current_model():
        multilingual.NLI.start().join()
    if problem := multilingual.fetch_both() or multilingual.NLI.problem:
        return "danger", f"Banks in other languages go on with the default models, which read them poorly. {problem}"
    if embedding_service() or reranking_service():
        return "ok", "Their models are ready."
    return "ok", f"{settings.MULTILINGUAL_EMBEDDINGS_MODEL} and {settings.MULTILINGUAL_RERANKER_MODEL} are ready."


def _language_model() -> Finding:
    if model := current_model():
        return "ok", f"Set to {model.model}, from {model.provider}."
    return "note", f"None, and none is needed. Choose one on the Models page, or set {llm.PROVIDER_VARIABLE}."


class _NullMeter:
    safety_settings = None

    def before_call(self) -> None: ...

    def after_call(self, usage: llm.Usage) -> None: ...


def _ping(model: llm.LanguageModel | None) -> Finding | None:
    if model is None:
        return None
    once = replace(model, retries=0, timeout=min(model.timeout, MODEL_TIMEOUT))
    try:
        llm.ask(once, "Answer with one word.", "Are you there?", meter=_NullMeter())
    except llm.ModelUnavailable as outage:
        return "danger", str(outage)
    except llm.ModelBusy as busy:
        return "note", str(busy)
    return "ok", f"{model.model}, from {model.provider}, answers."
