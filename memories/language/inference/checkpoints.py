"""Fetches a checkpoint and converts it, once. After that the model loads from the models folder, offline."""

import hashlib
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import regex
from django.conf import settings
from filelock import FileLock
from numpy.typing import NDArray
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, Tokenizer
from tokenizers.processors import RobertaProcessing

from banks.errors import Refusal
from memories.language.inference import integrity
from memories.language.inference.pooling import POOLING_FILES, flagged_pooling, pooling_of

FORMAT = 1
PINNED_REVISIONS = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "ibm-granite/granite-embedding-107m-multilingual": "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    "cross-encoder/nli-deberta-v3-base": "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "dslim/bert-base-NER": "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7": "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "modules.json"]
VOCABULARIES = ["vocab.txt", "vocab.json", "merges.txt"]
ROBERTAS = ("roberta", "xlm-roberta")
ROBERTA_HEAD = {"classifier.dense": "pooler.dense", "classifier.out_proj": "classifier"}  # BERT's, by other names
OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
USE_TORCH = "Install the `torch` extra and set HINDSIGHT_MODEL_RUNTIME=torch to run it."
_origins: dict[Path, tuple[str, bool, Path | None]] = {}  # what each folder in use was converted from


def folder_of(name: str, *, first_token_only: bool = False, adapter: Path | None = None) -> Path:
    identity = f"{FORMAT} {name} {PINNED_REVISIONS.get(name)} {first_token_only}"
    if adapter:
        identity += hashlib.sha256(adapter.read_bytes()).hexdigest()
    label = re.sub(r"[^\w.-]", "", Path(name).name)
    return Path(settings.MODELS_DIR) / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"


def converted(name: str, *, first_token_only: bool = False, adapter: Path | None = None) -> Path:
    """Return the folder of a converted model, fetching it if need be. `name` is a hub name or a local folder.

    An adapter has the two low-rank factors, `up` and `down`, of what to add to each layer's weights.
    """
    folder = folder_of(name, first_token_only=first_token_only, adapter=adapter)
    if not integrity.is_intact(folder):
        settings.MODELS_DIR.mkdir(parents=True, exist_ok=True)
        with FileLock(settings.MODELS_DIR / "convert.lock"):
            for abandoned in settings.MODELS_DIR.glob("unfinished-*"):
                shutil.rmtree(abandoned)
            if not integrity.is_intact(folder):
                _fetch(name, folder, first_token_only, adapter)
    _origins[folder] = (name, first_token_only, adapter)  # only now, since one that is being fetched is not damaged
    return folder


def repair(folder: Path) -> None:
    """Fetch a model again if its files have been damaged since it was first used."""
    name, first_token_only, adapter = _origins[folder]
    converted(name, first_token_only=first_token_only, adapter=adapter)


def damaged_models() -> list[str]:
    """Name the models in use whose files are missing or cut short. It is quick enough for a health check."""
    return [name for folder, (name, *_) in _origins.copy().items() if not integrity.has_its_sizes(folder)]


def _fetch(name: str, folder: Path, first_token_only: bool, adapter: Path | None) -> None:
    if folder.exists():
        print(f"The files of the model {name} are damaged.", flush=True)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=settings.MODELS_DIR) as scratch:
        source = Path(name) if Path(name).is_dir() else _download(name, Path(scratch) / "source")
        made = _convert(name, source, Path(scratch) / "converted", first_token_only, adapter)
        integrity.record(made)
        shutil.rmtree(folder, ignore_errors=True)
        made.rename(folder)


def knows_other_scripts(vocabulary: dict[str, int]) -> bool:
    """Tell whether a vocabulary is multilingual. English ones have a few foreign letters too."""
    return sum(bool(OTHER_SCRIPT.search(token)) for token in vocabulary) > 3000


def _download(name: str, folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    print(f"Fetching the model {name}...", flush=True)
    try:
        revision = PINNED_REVISIONS.get(name)
        wanted = [*FILES, *VOCABULARIES, POOLING_FILES]
        snapshot_download(name, revision=revision, local_dir=folder, allow_patterns=wanted)
    except Exception as error:  # the hub's client passes on the errors of its HTTP library too
        raise Refusal(
            f"The model {name!r} is no folder here and could not be fetched from Hugging Face "
            f"({type(error).__name__}). Check its name and the network."
        ) from None
    return folder


def _convert(name: str, source: Path, target: Path, first_token_only: bool, adapter: Path | None) -> Path:
    from safetensors.numpy import load_file

    from memories.language.inference.deberta_graph import deberta_graph
    from memories.language.inference.graph import encoder_graph

    if not all((source / needed).exists() for needed in FILES[:2]):
        raise Refusal(f"The model {name!r} lacks config.json or model.safetensors. {USE_TORCH}")
    config = json.loads((source / "config.json").read_text())
    has_dense_head = (source / "modules.json").exists() and "Dense" in (source / "modules.json").read_text()
    is_nli = name in (settings.NLI_MODEL, settings.MULTILINGUAL_NLI_MODEL)
    is_plain = config.get("model_type") in ("bert", *ROBERTAS) and config.get("hidden_act") == "gelu"
    if not is_nli and (has_dense_head or not is_plain):
        raise Refusal(f"The model {name!r} is not a plain BERT or RoBERTa, as the built-in runtime needs. {USE_TORCH}")
    stored = load_file(source / "model.safetensors")  # onnx, imported above, has taught NumPy bfloat16
    weights = {
        re.sub(r"^(bert|roberta|deberta)\.", "", key): value.astype(np.float32, copy=False)
        for key, value in stored.items()
    }
    if config.get("model_type") in ROBERTAS:
        _lay_out_as_bert(weights, config)
    if adapter:
        _adapt(weights, adapter)

    target.mkdir()
    options = {"first_token_only": first_token_only, "by_token": name == settings.READER_MODEL}
    graph = deberta_graph(config, weights) if is_nli else encoder_graph(config, weights, **options)
    (target / "encoder.onnx").write_bytes(graph)
    np.save(target / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))
    outside_encoder = {key: value for key, value in weights.items() if not key.startswith("encoder.")}
    del outside_encoder["embeddings.word_embeddings.weight"]
    np.savez(target / "rest.npz", allow_pickle=False, **outside_encoder)
    tokenizer = _tokenizer(source)
    tokenizer.save(str(target / "tokenizer.json"))
    about = {
        "labels": config.get("id2label", {}),
        "pools_first_token": flagged_pooling(source) == "cls",
        "pooling": pooling_of(source),
        "multilingual": knows_other_scripts(tokenizer.get_vocab()),
        "heads": config["num_attention_heads"],
        "no_distance": config.get("position_buckets"),  # the row of DeBERTa's position table for a token and itself
    }
    (target / "about.json").write_text(json.dumps(about))
    return target


def _adapt(weights: dict[str, NDArray[np.float32]], adapter: Path) -> None:
    factors = {key: each.astype(np.float32) for key, each in np.load(adapter).items()}
    for layer in {key.rpartition(".")[0] for key in factors}:
        weights[f"{layer}.weight"] = weights[f"{layer}.weight"] + factors[f"{layer}.up"] @ factors[f"{layer}.down"]


def _lay_out_as_bert(weights: dict[str, NDArray[np.float32]], config: dict[str, Any]) -> None:
    """Make a RoBERTa's weights those of a BERT. It counts positions from after its padding token, and has one type."""
    places, types = (f"embeddings.{table}_embeddings.weight" for table in ("position", "token_type"))
    weights[places] = weights[places][config["pad_token_id"] + 1 :]
    weights[types] = weights[types][[0, 0]]
    for theirs, ours in ROBERTA_HEAD.items():
        for part in ("weight", "bias"):
            if f"{theirs}.{part}" in weights:
                weights[f"{ours}.{part}"] = weights.pop(f"{theirs}.{part}")


def _tokenizer(source: Path) -> Tokenizer:
    if (source / "tokenizer.json").exists():
        return Tokenizer.from_file(str(source / "tokenizer.json"))
    if (source / "merges.txt").exists():
        pieces = ByteLevelBPETokenizer(str(source / "vocab.json"), str(source / "merges.txt"))
        pieces.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
        return Tokenizer.from_str(pieces.to_str())
    lowercase = json.loads((source / "tokenizer_config.json").read_text()).get("do_lower_case", True)
    return Tokenizer.from_str(BertWordPieceTokenizer(str(source / "vocab.txt"), lowercase=lowercase).to_str())
