"""The two models that reflect reads with. Each is fetched at its first use, and reflect can do without it."""

from pathlib import Path

from django.conf import settings

from memories.language.inference.checkpoints import converted
from memories.language.inference.multilingual import Fetched
from memories.language.inference.reader import Reader
from memories.language.inference.registry import nli

# As published, the reader knows Wikipedia. `benchmarks/fit_reader.py` tunes it to what people say in passing.
ADAPTER = Path(__file__).with_name("reader.npz")


def fetch_reader() -> Path:
    return converted(settings.READER_MODEL, adapter=ADAPTER)


NLI = Fetched(nli, "Reflect quotes memories without a yes or a no.")
READER = Fetched(lambda: Reader(fetch_reader()), "Reflect quotes memories without a short answer.")
