"""The three ways from text to a vector: an ONNX model, an HTTP endpoint, and a Python callable."""

import atexit
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from ledger.recall.arrays import Floats, unit
from ledger.recall.quantisation import from_bytes, to_bytes
from ledger.recall.words import script_of
from ledger.settings import Settings
from ledger.settings.recall import Embed
from ledger.wire.errors import UnavailableError

FEW_TEXTS = 16
"""A local model embeds so many on one core. More are a backlog, and are spread over several."""

_MOST_CORES = 4
_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_MOST_TOKENS = 256
_MOST_CHARACTERS = 2000
_TOKENS_OF_A_KNOWN_SCRIPT = 600
_LETTER = re.compile(r"[^\W\d_]")
_ENDPOINT_SECONDS = 30
_MAY_REFUSE_A_TEXT = set(range(400, 501)) - {401, 407, 408, 429}


class EmbedderError(UnavailableError):
    """An embedder's failure. Its message shows in status, so it quotes no text and no secret."""


class RefusedError(EmbedderError):
    """The embedder answered, and the fault may lie with the texts that it was given."""


def name_of(settings: Settings) -> str | None:
    """What its vectors are stored under. None: embeddings are off."""
    chosen = settings.embedder
    if callable(chosen):
        return f"python:{getattr(chosen, '__qualname__', type(chosen).__qualname__)}"
    return None if chosen.lower() == "none" else chosen


def load(settings: Settings) -> Embed:
    """This may download a model."""
    if callable(settings.embedder):
        return settings.embedder
    if settings.embedder_url is not None:
        return _endpoint(settings.embedder_url, settings.embedder, settings)
    files = files_of(settings.embedder)
    with _building:
        return Onnx(*files)


def _renew_lock() -> None:
    global _building
    _building = Lock()


# At exit, Python ends a daemon thread by unwinding it, which aborts the process if the thread is
# in ONNX Runtime's C++. So exit waits for a model that is being built, and lets no other begin.
_building = Lock()
atexit.register(lambda: _building.acquire())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


def vectors_of(embed: Embed, texts: list[str]) -> Floats:
    """Of length 1, and rounded as they are stored, so a fresh one scores as a stored one does."""
    vectors = np.asarray(embed([text[:_MOST_CHARACTERS] for text in texts]), np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise RefusedError("the embedder must take a list of texts and give one vector for each")
    if not np.isfinite(vectors).all():
        raise RefusedError("the embedder gave a number that is not finite")
    return from_bytes(to_bytes(unit(vectors)), vectors.shape[1])


def _endpoint(url: str, model: str, settings: Settings) -> Embed:
    from ledger import outgoing

    key = settings.embedder_api_key
    endpoint = outgoing.RemoteService(
        outgoing.without_ending(outgoing.url_of(url, "LEDGER_EMBEDDER_URL"), "/embeddings"),
        outgoing.headers_of({}, key.get_secret_value() if key else None, "LEDGER_EMBEDDER_API_KEY"),
        _ENDPOINT_SECONDS,
    )
    address = endpoint.url("/embeddings")

    def embed(texts: list[str]) -> list[list[float]]:
        try:
            reply = endpoint.send("POST", address, json={"model": model, "input": texts})
        except outgoing.NoReplyError as why:
            raise EmbedderError(f"the endpoint cannot be reached {why}") from None
        if not reply.is_success:
            kind = RefusedError if reply.status_code in _MAY_REFUSE_A_TEXT else EmbedderError
            error = kind(f"the endpoint answered {reply.status_code}{endpoint.via}")
            error.retry_after = outgoing.retry_after(reply)
            raise error
        try:
            items = sorted(reply.json()["data"], key=lambda item: item.get("index", 0))
            return [item["embedding"] for item in items]
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = f"the endpoint's reply{endpoint.via} is not a list of embeddings"
            raise RefusedError(cause) from None

    return embed


def files_of(name: str) -> tuple[str, str]:
    """The model and its tokenizer, from a folder or else from Hugging Face."""
    folder = Path(name).expanduser()
    if folder.is_dir() or folder.is_absolute() or name.startswith("."):
        found = _find(lambda file: str(folder / file) if (folder / file).is_file() else None)
    else:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        if (found := _find(_from_hub(name, cached=True))) is None:
            # The client draws its progress bar only on a terminal.
            print(f"Fetching the embedding model {name} from Hugging Face.", file=sys.stderr)
            found = _find(_from_hub(name, cached=False))
    if found is None:
        raise EmbedderError(f"{name} needs {_TOKENIZER_FILE} and one of {', '.join(_MODEL_FILES)}")
    return found


def _find(locate: Callable[[str], str | None]) -> tuple[str, str] | None:
    tokenizer = locate(_TOKENIZER_FILE)
    model = next(filter(None, map(locate, _MODEL_FILES)), None) if tokenizer else None
    return (model, tokenizer) if model and tokenizer else None


def _from_hub(name: str, *, cached: bool) -> Callable[[str], str | None]:
    from huggingface_hub import constants, errors, hf_hub_download

    from ledger import outgoing

    via = outgoing.library_via(outgoing.url_of(constants.ENDPOINT, "HF_ENDPOINT"))

    def locate(file: str) -> str | None:
        try:
            return hf_hub_download(name, file, local_files_only=cached)
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:
            if cached:
                return None
            cause = f"{name} cannot be fetched from Hugging Face{via}: {type(error).__name__}"
            raise EmbedderError(cause) from None

    return locate


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Onnx:
    def __init__(self, model_file: str, tokenizer_file: str) -> None:
        # Unless this is set before it loads, ONNX Runtime reports its use to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        editable = Tokenizer.from_file(tokenizer_file)
        editable.padding, editable.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = editable.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model_file, options, ["CPUExecutionProvider"])
        self._wanted = [one.name for one in self._session.get_inputs()]

    def __call__(self, texts: list[str]) -> list[Any]:
        # A quantised model scales by the whole batch, so a vector would depend on its company.
        vectors: Iterator[Any] = map(self._vector, texts)
        if len(texts) <= FEW_TEXTS:
            return list(vectors)
        with ThreadPoolExecutor(min(_cores(), _MOST_CORES), "ledger-onnx") as pool:
            with suppress(RuntimeError):  # Python is exiting, and starts no more threads.
                vectors = pool.map(self._vector, texts)
            return list(vectors)

    def legible(self, text: str) -> str:
        """To a model that only has the letters of a script, all texts in that script are alike."""
        if text.isascii():
            return text
        foreign = {one for one in set(_LETTER.findall(text)) if script_of(one) != "LATIN"}
        unknown = {ord(one): " " for one in foreign if script_of(one) not in self._scripts}
        rest = text.translate(unknown)
        return rest if not unknown or len(_LETTER.findall(rest)) > 1 else ""

    @cached_property
    def _scripts(self) -> set[str]:
        """Those in which its vocabulary has words."""
        tokens = (self._tokenizer.decode([one]) for one in self._tokenizer.get_vocab().values())
        counts = Counter(script_of(letter[0]) for one in tokens if (letter := _LETTER.search(one)))
        return {script for script, count in counts.items() if count >= _TOKENS_OF_A_KNOWN_SCRIPT}

    def _vector(self, text: str) -> Any:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: inputs[name] for name in self._wanted})[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output
