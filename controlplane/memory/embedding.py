"""The embedding model. Without it there are no vectors, and search is lexical."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked, stamp
from controlplane.core.text import one_line
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope

if TYPE_CHECKING:
    from fastembed import TextEmbedding

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
RETRY_SECONDS = 600
ONNX_FILE = "onnx/model.onnx"
_WANTED = "memory.model"
_FAILURE = "memory.model-failure"
_FOLDER = "memory.model-folder"


@dataclass(frozen=True)
class Model:
    name: str
    folder: Path
    engine: TextEmbedding

    def embed(self, text: str) -> list[float]:
        """A unit vector. One text at a time: batches are no quicker on one thread, and their memory stays."""
        import numpy

        vector = next(iter(self.engine.embed(text)))
        return [float(value) for value in vector / numpy.linalg.norm(vector)]


_loaded: dict[str, Model] = {}
_loading = threading.Lock()


def wanted(scope: ProjectScope) -> str:
    """The project's model, as last seen in Postgres."""
    return str(cache.get(scope.journal, scope.project.id, _WANTED, DEFAULT_MODEL))


def note_wanted(scope: ProjectScope, name: str) -> str:
    if name != (former := wanted(scope)):
        _loaded.pop(former, None)
        cache.put(scope.journal, scope.project.id, _WANTED, name)
    return name


def loaded(name: str) -> Model | None:
    return _loaded.get(name)


def obstacle(scope: ProjectScope, name: str) -> str | None:
    """Why there is no point in trying to load the model now."""
    settings = scope.settings()
    if not settings.embeddings:
        return "the setting `embeddings` is off"
    if not find_spec("fastembed"):
        return "fastembed is not installed, as on any system for which onnxruntime has no wheel"
    folder = _folder(scope, name)
    if settings.embedding_folder:
        held = cache.get(scope.journal, scope.project.id, _FOLDER)
        if held and held["files"] == _files(folder) and held["model"] != name:
            return f"`embedding_folder` holds {held['model']}, and the project now uses {name}"
        if not folder.is_dir():
            return f"`embedding_folder` is {folder}, which is not a folder"
    elif scope.project.automation and not _complete(folder).exists():
        return "automation downloads no model"
    failure = _failure(scope, name)
    return failure["why"] if failure and time.time() - failure["at"] < RETRY_SECONDS else None


def state(scope: ProjectScope) -> str:
    name = wanted(scope)
    if why := obstacle(scope, name) or (_failure(scope, name) or {}).get("why"):
        return f"lexical: {why}"
    if not scope.settings().embedding_folder and not _complete(_folder(scope, name)).exists():
        return f"lexical: {name} is not downloaded yet; it will be when there is something to embed"
    return f"hybrid, with {name}"


def load(scope: ProjectScope, name: str) -> Model | None:
    """Downloads it if need be. None if it cannot be had; `state` then says why."""
    if obstacle(scope, name):
        _loaded.pop(name, None)
        return None
    folder, given = _folder(scope, name), bool(scope.settings().embedding_folder)
    with _loading:
        if name not in _loaded or _loaded[name].folder != folder:
            try:
                _loaded[name] = _open(name, folder, fetch=not given)
            except Exception as error:  # the hub, the tokenizer and onnxruntime share no base class
                why = f"{name} could not be loaded ({one_line(str(error), 160)})"
                failure = {"model": name, "files": _files(folder), "why": why, "at": time.time()}
                cache.put(scope.journal, scope.project.id, _FAILURE, failure)
                return None
            cache.drop(scope.journal, scope.project.id, _FAILURE)
        if given:
            cache.put(scope.journal, scope.project.id, _FOLDER, {"model": name, "files": _files(folder)})
        return _loaded.get(name)


def _failure(scope: ProjectScope, name: str) -> dict[str, Any] | None:
    """The last failure to load, unless the model or its folder has changed since."""
    failure: dict[str, Any] | None = cache.get(scope.journal, scope.project.id, _FAILURE)
    current = failure and (failure["model"], failure["files"]) == (name, _files(_folder(scope, name)))
    return failure if current else None


def _folder(scope: ProjectScope, name: str) -> Path:
    given = scope.settings().embedding_folder
    return given.expanduser() if given else cached_folder(name)


def cached_folder(name: str) -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("controlplane") / "models" / quote(name, safe="")


def _files(folder: Path) -> str:
    return f"{folder} {stamp(folder)} {stamp(folder / ONNX_FILE)}"


def _complete(folder: Path) -> Path:
    return folder / ".complete"


def _open(name: str, folder: Path, *, fetch: bool) -> Model:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    known = _description(name)
    if fetch and not _complete(folder).exists():
        download(known["sources"]["hf"], [known["model_file"], *known["additional_files"]], folder)
    from fastembed import TextEmbedding

    engine = TextEmbedding(name, cache_dir=str(folder), specific_model_path=str(folder), threads=1)
    engine.model.tokenizer.enable_truncation(MAX_TOKENS)  # type: ignore[attr-defined]
    return Model(name, folder, engine)


def _description(name: str) -> dict[str, Any]:
    """A model that fastembed does not know is taken for a sentence-transformers export."""
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    for known in TextEmbedding.list_supported_models():
        if known["model"].lower() == name.lower():
            return known
    # The size is only descriptive: vectors are stored as long as they come.
    TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, ONNX_FILE)
    return _description(name)


def download(repository: str, weights: Sequence[str], folder: Path) -> None:
    """Not left to fastembed, which sleeps between retries while somebody waits for a search."""
    from huggingface_hub import constants, model_info, snapshot_download

    with locked(folder.with_name(f"{folder.name}.lock")):
        patterns = [*weights, "config.json", "tokenizer*.json", "special_tokens_map.json"]
        if not (folder / weights[0]).exists():
            # The download's own first request has no time limit, and a firewall may never answer it.
            model_info(repository, revision="main", timeout=constants.HF_HUB_ETAG_TIMEOUT)
        snapshot_download(repository, local_dir=folder, allow_patterns=patterns)
        if missing := [name for name in (*weights, "tokenizer.json") if not (folder / name).exists()]:
            raise ControlplaneError(f"{missing[0]} could not be downloaded")
        _complete(folder).touch()
