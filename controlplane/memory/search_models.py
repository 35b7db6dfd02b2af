"""The two models that search adds to the default one: one finds passages, and one judges them.

They are for English, so a project that names another embedding model has neither.
"""

from __future__ import annotations

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from controlplane.core.errors import ControlplaneError
from controlplane.core.text import one_line
from controlplane.memory import embedding
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope

RETRIEVER = "intfloat/e5-small-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WEIGHTS = "model.safetensors"
GRAPH = "graph-1.onnx"  # what `bert` makes of them
TOKENIZER = "tokenizer.json"
UNUSED_SECONDS = 600  # then the worker lets one go
_FAILURE = "memory.search-models-failure"

_threads = ThreadPoolExecutor(4, "rerank")


@dataclass(frozen=True)
class Bert:
    name: str
    tokenizer: Any
    session: Any

    def embed(self, text: str) -> list[float]:
        return self._unit(f"passage: {text}")

    def embed_query(self, text: str) -> list[float]:
        return self._unit(f"query: {text}")

    def judge(self, query: str, passages: list[str], budget: int) -> list[float]:
        """How well each answers, as log odds: for as many of the first as fit in `budget` tokens."""
        pairs = []
        for passage in passages:
            pair = self.tokenizer.encode(query, passage)
            if (budget := budget - len(pair)) < 0:
                break
            pairs.append(pair)
        return [float(score.item()) for score in _threads.map(self._run, pairs)]

    def _unit(self, text: str) -> list[float]:
        vector = self._run(self.tokenizer.encode(text)).ravel()
        return list((vector / (vector @ vector) ** 0.5).tolist())

    def _run(self, tokens: Any) -> Any:
        return self.session.run(None, {"input_ids": [tokens.ids], "token_type_ids": [tokens.type_ids]})[0]


@dataclass(frozen=True)
class Models:
    """What this machine has of a project's models."""

    whole: embedding.Model  # for memories, and for whole texts that have no passages
    passages: embedding.Model | Bert | None
    reranker_folder: Path | None

    @property
    def reranker(self) -> Bert | None:
        """Opened only now, since embedding has no use for it."""
        return _open(RERANKER, self.reranker_folder) if self.reranker_folder else None


_loaded: dict[Path, tuple[Bert, float]] = {}  # with the time of its last use


def for_passages(name: str) -> str:
    """Given the project's embedding model."""
    return RETRIEVER if name == embedding.DEFAULT_MODEL else name


def load(scope: ProjectScope, name: str, *, download: bool = False) -> Models | None:
    """Only the worker downloads the two, so that no search waits for them."""
    if not (whole := embedding.load(scope, name)):
        return None
    if name != embedding.DEFAULT_MODEL:
        return Models(whole, whole, None)
    if download and not is_ready(scope) and is_due(scope):
        _prepare(scope)
    return Models(whole, _open(RETRIEVER, _folder(scope, RETRIEVER)), _folder(scope, RERANKER))


def release_unused(_scope: ProjectScope) -> None:
    unused = [key for key, (_, at) in _loaded.copy().items() if time.monotonic() - at >= UNUSED_SECONDS]
    for folder in unused:
        _loaded.pop(folder, None)
    if unused:
        _give_back_memory()


def _give_back_memory() -> None:
    """Otherwise glibc keeps much of what a model took, or needed only while it was read."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def reranker(scope: ProjectScope, name: str) -> Bert | None:
    """Opens it, if it is on this machine and fits the project's embedding model."""
    return _open(RERANKER, _folder(scope, RERANKER)) if name == embedding.DEFAULT_MODEL else None


def loaded_reranker(name: str) -> Bert | None:
    """For a hook, which cannot wait for it to be opened."""
    held = (model for model, _ in _loaded.copy().values() if model.name == RERANKER)
    return next(held, None) if name == embedding.DEFAULT_MODEL else None


def is_ready(scope: ProjectScope) -> bool:
    return all((_folder(scope, name) / GRAPH).exists() for name in (RETRIEVER, RERANKER))


def is_due(scope: ProjectScope) -> bool:
    """Whether to try for them now."""
    failed = failure(scope)
    return not scope.project.automation and not (
        failed and time.time() - failed["at"] < embedding.RETRY_SECONDS
    )


def failure(scope: ProjectScope) -> dict[str, Any] | None:
    """`why` and `at` what time they last could not be had."""
    return None if is_ready(scope) else cache.get(scope.journal, scope.project.id, _FAILURE)


def _folder(scope: ProjectScope, name: str) -> Path:
    given = scope.settings().embedding_folder
    return given.expanduser() / name.partition("/")[2] if given else embedding.cached_folder(name)


def _prepare(scope: ProjectScope) -> None:
    given = scope.settings().embedding_folder
    for name in (RETRIEVER, RERANKER):
        folder = _folder(scope, name)
        if (folder / GRAPH).exists():
            continue
        try:
            if not given:
                embedding.download(name, [WEIGHTS], folder)
            elif not (folder / WEIGHTS).exists():
                raise ControlplaneError(f"there is no {folder / WEIGHTS}")
            _convert(folder)
        except Exception as error:  # the hub's errors share no base class
            why = f"{name} could not be loaded ({one_line(str(error), 160)})"
            cache.put(scope.journal, scope.project.id, _FAILURE, {"why": why, "at": time.time()})


def _convert(folder: Path) -> None:
    """In a process of its own, since for a moment it takes four times the model's size."""
    command = [sys.executable, "-I", "-m", "controlplane.memory.bert", str(folder / GRAPH)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise ControlplaneError(done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}")


def _open(name: str, folder: Path) -> Bert | None:
    model, _ = _loaded.get(folder, (None, 0))
    if not model and (folder / GRAPH).exists():
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep the room of the longest texts
        try:
            session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception:  # damaged on disk; the worker makes it again, and says so if it cannot
            (folder / GRAPH).unlink(missing_ok=True)
            return None
        tokenizer.no_padding()
        tokenizer.enable_truncation(embedding.MAX_TOKENS)
        model = Bert(name, tokenizer, session)
        _give_back_memory()
    if model:
        _loaded[folder] = model, time.monotonic()
    return model
