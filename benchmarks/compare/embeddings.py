"""all-MiniLM-L6-v2 as ONNX. Vectors are kept on disk by the hash of their text."""

import sqlite3
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_TOKENS = 256
CACHE = Path(".cache/embeddings.sqlite")


class Embedder:
    def __init__(self) -> None:
        options = SessionOptions()
        options.intra_op_num_threads = 1
        self._session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
        tokenizer = Tokenizer.from_pretrained(MODEL)
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MODEL_TOKENS)
        self._tokenizer = tokenizer.compile()
        CACHE.parent.mkdir(exist_ok=True)
        self._store = sqlite3.connect(CACHE, timeout=60, isolation_level=None)
        self._store.executescript(
            "pragma journal_mode = wal; pragma synchronous = off;"
            "create table if not exists vectors (digest blob primary key, vector blob)"
        )

    def similarities(self, queries: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        return np.stack(list(map(self._vector, queries))) @ np.stack(list(map(self._vector, texts))).T

    def _vector(self, text: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(text).ids])
        # By the tokens that the model sees, so that texts which differ only past its limit share a vector.
        digest = sha256(ids.tobytes()).digest()
        if row := self._store.execute("select vector from vectors where digest = ?", [digest]).fetchone():
            return np.frombuffer(row[0], np.float32)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        self._store.execute("insert or ignore into vectors values (?, ?)", [digest, vector.tobytes()])
        return vector
