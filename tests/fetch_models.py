"""Fetches the models, some of which a server only fetches at first use, so that no test waits for a download."""

import importlib

if __name__ == "__main__":
    conftest = importlib.import_module("tests.conftest")  # it chooses the folder

    from documents.readers.tesseract import find_tesseract
    from memories.language.chat_reranker import CHAT_RERANKER
    from memories.language.inference import multilingual
    from memories.language.inference.registry import prepare_models
    from memories.reflect.reading.models import READER
    from memories.support.likeness import load_models

    prepare_models()
    load_models()
    for model in (multilingual.NLI, READER, CHAT_RERANKER):
        model.start().join()
    problem = multilingual.fetch_both() or multilingual.NLI.problem or READER.problem or CHAT_RERANKER.problem
    problem = problem or (None if find_tesseract() else "Tesseract could not be installed.")
    conftest.pytest_unconfigure()
    raise SystemExit(problem or 0)
