"""The two models that search adds to the default one: one finds passages, and one judges them.

They are for English, so a project that names another embedding model has neither.
"""

from __future__ import annotations

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from controlplane.core.files import write_atomic
from controlplane.core.text import one_line
from controlplane.memory import embedding
from controlplane.store.journal import cache
from controlplane.store.scope import ProjectScope

RETRIEVER = "intfloat/e5-small-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WEIGHTS = "model.safetensors"
GRAPH = "graph-1.onnx"  # what `bert` makes of them
TOKENIZER = "tokenizer.json"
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
    reranker: Bert | None


_loaded: dict[Path, Bert] = {}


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
    return Models(whole, _open(scope, RETRIEVER), _open(scope, RERANKER))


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
            _convert(folder)
        except Exception as error:  # the hub, safetensors and onnx share no base class
            why = f"{name} could not be loaded ({one_line(str(error), 160)})"
            cache.put(scope.journal, scope.project.id, _FAILURE, {"why": why, "at": time.time()})


def _convert(folder: Path) -> None:
    from controlplane.memory import bert

    write_atomic(folder / GRAPH, bert.converted(folder))


def _open(scope: ProjectScope, name: str) -> Bert | None:
    folder = _folder(scope, name)
    if folder not in _loaded and (folder / GRAPH).exists():
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception:  # damaged on disk; the worker makes it again, and says so if it cannot
            (folder / GRAPH).unlink(missing_ok=True)
            return None
        tokenizer.no_padding()
        tokenizer.enable_truncation(embedding.MAX_TOKENS)
        _loaded[folder] = Bert(name, tokenizer, session)
    return _loaded.get(folder)
