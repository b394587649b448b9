"""Unit vectors of texts, from a pretrained ONNX model. Encoding needs the extra `encoder`."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any, Self

import numpy as np

from crossfold.core.checksum import compute_checksum
from crossfold.core.extras import require_encoder_extra
from crossfold.core.files import read_json
from crossfold.core.model import map_in_threads
from crossfold.errors import InputError

# In order of preference: a quantised model is faster.
MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
CONFIG_FILES = ("tokenizer.json", "1_Pooling/config.json", "sentence_bert_config.json")
DEFAULT_MAX_TOKENS = 256
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "lasttoken": lambda tokens: tokens[-1],
}
CHUNK_SIZE = 256  # texts per transaction of the cache
CACHE_TIMEOUT_SECONDS = 30


@dataclass(eq=False)
class SentenceEncoder:
    """A reference to a model's files. A saved model holds these three fields, not the files."""

    name: str  # a directory, or a repository of the Hugging Face Hub
    revision: str | None  # the repository's commit, or None for a directory
    digest: str  # of the files

    @classmethod
    def from_name(cls, name: str) -> Self:
        """Find the model in the directory `name`, or else download `owner/model[@revision]`."""
        require_encoder_extra()
        if (directory := Path(name).expanduser()).is_dir():
            return cls(name, None, OnnxModel(directory).digest)
        repository, _, revision = name.partition("@")
        directory = _download_model(repository, revision or None)
        return cls(repository, directory.name, OnnxModel(directory).digest)

    def encode_texts(self, texts: Iterable[str], threads: int = 1) -> np.ndarray:
        """Return a float32 unit vector for each of `texts`, or zeros for a blank one."""
        model, texts = self._model, list(texts)
        distinct = list({text for text in texts if text.strip()})
        # Jobs that encode the same texts concurrently take different chunks, and share them.
        np.random.default_rng().shuffle(distinct)
        vectors: dict[str, np.ndarray] = {}
        with closing(VectorCache(self.digest)) as cache:
            for chunk in batched(distinct, CHUNK_SIZE, strict=False):
                vectors |= cache.read_vectors(chunk)
                missing = [text for text in chunk if text not in vectors]
                encoded = map_in_threads(model.encode_text, missing, threads)
                vectors |= (computed := dict(zip(missing, encoded, strict=True)))
                cache.write_vectors(computed)
        blank = np.zeros(model.dimension, np.float32)
        return np.array([vectors.get(text, blank) for text in texts] or [blank])[: len(texts)]

    def __getstate__(self) -> dict[str, object]:
        """Leave out the loaded model, which can be neither copied nor pickled."""
        return {key: value for key, value in vars(self).items() if key != "_model"}

    @cached_property
    def _model(self) -> OnnxModel:
        require_encoder_extra()
        if self.revision is None:
            model = OnnxModel(Path(self.name).expanduser())
        else:
            model = OnnxModel(_download_model(self.name, self.revision))
        if model.digest != self.digest:
            raise InputError(
                f"`encoder` {self.name!r} has other files than when the model was fitted. "
                "Restore them, or fit the model again."
            )
        return model


class OnnxModel:
    """The tokeniser, network and pooling in `directory`. No code of the model is run."""

    def __init__(self, directory: Path) -> None:
        # Read at import. Without it, ONNX Runtime sends usage data to its makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokeniser_path, *config_paths = (directory / name for name in CONFIG_FILES)
        model_path = next((path for n in MODEL_FILES if (path := directory / n).is_file()), None)
        if model_path is None or not tokeniser_path.is_file():
            raise InputError(
                f"`encoder` needs tokenizer.json and onnx/model.onnx in {str(directory)!r}. "
                "Name an ONNX export, such as Xenova/all-MiniLM-L6-v2."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            configs: list[Any] = [
                read_json(path) if path.is_file() else {} for path in config_paths
            ]
            pooling, limits = configs
            pooling_mode = _get_pooling_mode(pooling)
            max_tokens = limits.get("max_seq_length") or DEFAULT_MAX_TOKENS
            tokeniser = Tokenizer.from_file(tokeniser_path)
            tokeniser.padding, tokeniser.truncation = None, Truncation(max_tokens)
            self.tokeniser, self.pool_tokens = tokeniser.compile(), POOLINGS[pooling_mode]
            self.session = onnxruntime.InferenceSession(
                model_path, options, providers=["CPUExecutionProvider"]
            )
            self.input_names = [each.name for each in self.session.get_inputs()]
            outputs = [each.name for each in self.session.get_outputs()]
            self.output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self.dimension = len(self.encode_text("text"))
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            cause = " ".join(str(error).split())
            raise InputError(f"`encoder` cannot load {str(directory)!r}: {cause}") from error
        files = tokeniser_path, *sorted(model_path.parent.glob(f"{model_path.name}*"))
        key = pooling_mode, max_tokens, *map(compute_checksum, files)
        self.digest = hashlib.sha256(repr(key).encode()).hexdigest()

    def encode_text(self, text: str) -> np.ndarray:
        """Run `text` alone: a batch needs padding, and changes a quantised model's scales."""
        ids = np.array([self.tokeniser.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        feed = {name: inputs[name] for name in self.input_names if name in inputs}
        output = self.session.run([self.output], feed)[0][0].astype(np.float32)
        vector = self.pool_tokens(output) if output.ndim == 2 else output
        return vector / (np.sqrt(np.square(vector).sum()) or 1)


class VectorCache:
    """One model's vectors by the hash of their text. Without a usable file, nothing is cached."""

    def __init__(self, model_digest: str) -> None:
        from platformdirs import user_cache_path

        path = user_cache_path("crossfold") / "vectors" / f"{model_digest}.sqlite"
        self.database = sqlite3.connect(":memory:")
        with suppress(OSError, sqlite3.Error):
            path.parent.mkdir(parents=True, exist_ok=True)
            self.database = sqlite3.connect(path, timeout=CACHE_TIMEOUT_SECONDS)
            self.database.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")

    def read_vectors(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        texts_by_key = {_hash_text(text): text for text in texts}
        query = f"SELECT * FROM vectors WHERE key IN ({', '.join('?' * len(texts_by_key))})"
        with suppress(sqlite3.Error):
            rows = self.database.execute(query, list(texts_by_key))
            return {texts_by_key[key]: np.frombuffer(vector, np.float32) for key, vector in rows}
        return {}

    def write_vectors(self, vectors: dict[str, np.ndarray]) -> None:
        rows = [(_hash_text(text), vector.tobytes()) for text, vector in vectors.items()]
        with suppress(sqlite3.Error), self.database:
            self.database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def close(self) -> None:
        self.database.close()


def _hash_text(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _get_pooling_mode(config: dict[str, object]) -> str:
    """Read a pooling config of Sentence Transformers, such as {"pooling_mode_cls_token": true}."""
    flags = [key for key, value in config.items() if key.startswith("pooling_mode_") and value]
    mode = str(config.get("pooling_mode") or "+".join(flag.split("_")[2] for flag in flags))
    if mode and mode not in POOLINGS:
        raise ValueError(f"its pooling is {mode!r}, not one of {', '.join(POOLINGS)}.")
    return mode or "mean"


def _download_model(repository: str, revision: str | None) -> Path:
    """Return the snapshot directory, named after its commit, with the first of MODEL_FILES."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    for name in MODEL_FILES:
        try:
            with disable_progress_bars():
                patterns = [*CONFIG_FILES, f"{name}*"]  # large weights are in a second file
                path = snapshot_download(repository, revision=revision, allow_patterns=patterns)
        except Exception as error:  # of the hub, of its HTTP client or of the disk
            raise InputError(
                f"`encoder` {repository!r} is not a directory, and cannot be downloaded from the "
                f"Hugging Face Hub: {str(error).strip().partition('\n')[0]}"
            ) from error
        if Path(path, name).is_file():
            break
    return Path(path)
