"""The local models, each with its size and state. Nothing here fetches or loads one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from django.conf import settings

from memories.language.chat_reranker import ADAPTER, BASE, CHAT_RERANKER
from memories.language.inference import integrity, multilingual
from memories.language.inference.checkpoints import folder_of
from memories.language.inference.remote_settings import embedding_service, reranking_service
from memories.language.inference.session import is_loaded
from memories.reflect.reading import models as reflect
from memories.support import likeness

State = Literal["loaded", "ready", "not fetched", "damaged", "failed", "run by torch"]


@dataclass(frozen=True, slots=True)
class LocalModel:
    name: str
    job: str
    state: State
    size: int  # bytes on disk
    problem: str

    @property
    def megabytes(self) -> int:
        return round(self.size / 1e6)


def local_models() -> list[LocalModel]:
    embeds, reranks = embedding_service() is None, reranking_service() is None
    uses_torch = settings.MODEL_RUNTIME == "torch"
    searching = [
        (settings.EMBEDDINGS_MODEL, "Embeds English" if embeds else "Sorts sentences", False, ""),
        *[(settings.RERANKER_MODEL, "Reranks English", True, "")] * reranks,
        *[(settings.MULTILINGUAL_EMBEDDINGS_MODEL, "Embeds other languages", False, multilingual.EMBEDDER.problem)]
        * embeds,
        *[(settings.MULTILINGUAL_RERANKER_MODEL, "Reranks other languages", True, multilingual.RERANKER.problem)]
        * reranks,
    ]
    reading = [
        (settings.NAMES_MODEL, "Finds names", False, ""),
        (settings.NLI_MODEL, "Judges changes, and checks a language model", False, ""),
        (
            settings.MULTILINGUAL_NLI_MODEL,
            "Checks a language model in other languages",
            False,
            multilingual.NLI.problem,
        ),
        (likeness.MODEL, "Finds earlier support problems", False, ""),
    ]
    described = [_describe(*each, by_torch=uses_torch) for each in searching] + [_describe(*each) for each in reading]
    distinct = list({each.name: each for each in reversed(described)}.values())[::-1]  # one's own serves every language
    return [
        *distinct,
        _describe(BASE, "Reranks chats, tuned for them", True, CHAT_RERANKER.problem, adapter=ADAPTER),
        _describe(
            settings.READER_MODEL,
            "Reads answers out of memories",
            False,
            reflect.READER.problem,
            adapter=reflect.ADAPTER,
        ),
    ]


def _describe(
    name: str, job: str, first_token_only: bool, problem: str, *, by_torch: bool = False, adapter: Path | None = None
) -> LocalModel:
    folder = folder_of(name, first_token_only=first_token_only, adapter=adapter)
    state: State = "loaded" if is_loaded(folder) else "ready"
    if by_torch:
        state = "run by torch"
    elif not folder.exists():
        state = "failed" if problem else "not fetched"
    elif not integrity.has_its_sizes(folder):
        state, problem = "damaged", "It is fetched again at its next use."
    size = sum((folder / file).stat().st_size for file in integrity.FILES) if state in ("loaded", "ready") else 0
    return LocalModel(name, job, state, size, problem)
