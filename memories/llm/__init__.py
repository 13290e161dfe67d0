"""The language model: its settings, one metered call, and the tasks built on that call."""

from memories.llm.call import Jpeg, ask
from memories.llm.errors import ModelBusy, ModelRefused, ModelUnavailable, TooLong
from memories.llm.extraction import extract_facts
from memories.llm.facts import Fact
from memories.llm.meter import Meter, Usage
from memories.llm.prompt import Brief
from memories.llm.settings import (
    PROVIDER_VARIABLE,
    VISION_MODEL_VARIABLE,
    LanguageModel,
    configured_model,
    configured_vision_model,
)
from memories.llm.vision import transcribe_page

__all__ = [
    "PROVIDER_VARIABLE",
    "VISION_MODEL_VARIABLE",
    "Brief",
    "Fact",
    "Jpeg",
    "LanguageModel",
    "Meter",
    "ModelBusy",
    "ModelRefused",
    "ModelUnavailable",
    "TooLong",
    "Usage",
    "ask",
    "configured_model",
    "configured_vision_model",
    "extract_facts",
    "transcribe_page",
]
