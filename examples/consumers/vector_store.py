"""Keeps a Qdrant collection in step with chunks.current, and answers questions from it."""

import argparse
import asyncio
import json
import sys
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing, closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from qdrant_client import QdrantClient, models
from tokenizers import Tokenizer

import chunkmill

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
COLLECTION = "chunks"
TRUNCATION = {"max_length": 512, "strategy": "LongestFirst", "direction": "Right", "stride": 0}


@cache
def load_model() -> tuple[Any, onnxruntime.InferenceSession]:
    # Release 1.0 of tokenizers changed how these two are set, and encodes only once compiled.
    definition = json.loads(Path(hf_hub_download(MODEL, "tokenizer.json")).read_bytes())
    tokenizer = Tokenizer.from_str(json.dumps(definition | {"padding": None, "truncation": TRUNCATION}))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return tokenizer, onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def minilm(text: str) -> list[float]:
    tokenizer, session = load_model()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return session.run(None, inputs)[0][0].mean(axis=0).tolist()


class VectorStore:
    """Every change can be applied twice, since an event comes again after a crash."""

    def __init__(self, folder: Path, embed: Callable[[str], list[float]] = minilm) -> None:
        self._qdrant = QdrantClient(path=str(folder))
        self._embed = embed
        # The group's name lives with the vectors, so a new store never inherits an old one's position.
        self._group_file = folder / "group"
        if not self._group_file.exists():
            self.start_over()

    @property
    def group(self) -> str:
        return self._group_file.read_text()

    def start_over(self) -> None:
        self._group_file.unlink(missing_ok=True)
        self._qdrant.delete_collection(COLLECTION)
        shape = models.VectorParams(size=DIMENSIONS, distance=models.Distance.COSINE)
        self._qdrant.create_collection(COLLECTION, vectors_config=shape)
        self._group_file.write_text(f"vector-store-{uuid.uuid4()}")

    def put(self, chunk: chunkmill.Chunk) -> str:
        payload = chunk.model_dump(mode="json")
        # A key stands for one text. If it is known, only the position or the metadata has changed.
        if self._qdrant.retrieve(COLLECTION, [chunk.key], with_payload=False):
            self._qdrant.overwrite_payload(COLLECTION, payload, points=[chunk.key])
            return "updated"
        point = models.PointStruct(id=chunk.key, vector=self._embed(chunk.embedding_text), payload=payload)
        self._qdrant.upsert(COLLECTION, [point])
        return "embedded"

    def remove(self, key: str) -> None:
        self._qdrant.delete(COLLECTION, [key])

    def search(self, question: str, limit: int) -> list[chunkmill.Chunk]:
        hits = self._qdrant.query_points(COLLECTION, self._embed(question), limit=limit).points
        return [chunkmill.Chunk.model_validate(hit.payload) for hit in hits]

    def close(self) -> None:
        self._qdrant.close()


async def sync(store: VectorStore, *, follow: bool = False, **source: Any) -> Counter[str]:
    """Apply what is new on the topic. `source` is the `state`, or the `broker` and `prefix`."""
    done: Counter[str] = Counter()
    while True:
        events = chunkmill.subscribe("chunks.current", group=store.group, follow=follow, **source)
        try:
            async with aclosing(events):
                async for event in events:
                    if event.type == "chunk":
                        done[store.put(event)] += 1
                    elif event.type == "chunk.removed":
                        store.remove(event.key)
                        done["removed"] += 1
            return done
        except chunkmill.RebuildRequired:
            print("Away for too long to know what was deleted: rebuilding.", file=sys.stderr)
            store.start_over()


def citation(chunk: chunkmill.Chunk) -> str:
    lines = f"{chunk.document_id}:{chunk.span.start_line}-{chunk.span.end_line}"
    return f"{lines}  {' > '.join(chunk.heading_path)}".rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path, default=Path("vectors"), help="Qdrant's folder")
    commands = parser.add_subparsers(dest="command", required=True)
    syncing = commands.add_parser("sync", help="apply what is new on chunks.current")
    syncing.add_argument("--follow", action="store_true", help="keep going until Ctrl-C")
    syncing.add_argument("--state", help="the embedded log's folder")
    syncing.add_argument("--broker", help="Kafka's HOST:PORT")
    syncing.add_argument("--prefix", help="what stands before each topic's name on Kafka")
    asking = commands.add_parser("query", help="print the chunks nearest to a question")
    asking.add_argument("question")
    asking.add_argument("--limit", type=int, default=3)
    args = parser.parse_args()

    with closing(VectorStore(args.store)) as store, suppress(KeyboardInterrupt):
        if args.command == "query":
            for chunk in store.search(args.question, args.limit):
                print(f"{citation(chunk)}\n    {' '.join(chunk.content.split())[:200]}")
            return
        source = {"state": args.state, "broker": args.broker, "prefix": args.prefix}
        try:
            done = asyncio.run(sync(store, follow=args.follow, **source))
        except chunkmill.ChunkmillError as error:
            sys.exit(str(error))
        print(f"{done['embedded']} embedded, {done['updated']} updated, {done['removed']} removed")


if __name__ == "__main__":
    main()
