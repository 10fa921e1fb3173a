"""The peers' side: `peers.py NAME PAIRS.json REPEATS` runs in their own environment."""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

Pairs = list[list[str]]


def bert(pairs: Pairs) -> dict[str, Any]:
    """The forward pass alone, on batches of like length that are tokenised beforehand."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, size = "google-bert/bert-base-chinese", 8
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    batches = [
        tokenizer(pairs[start : start + size], padding=True, truncation=True, return_tensors="pt")
        for start in range(0, len(pairs), size)
    ]
    with torch.inference_mode():
        model(**batches[0])
        began = time.perf_counter()
        for batch in batches:
            model(**batch)
    return {"name": f"`{name}`", "rate": len(pairs) / (time.perf_counter() - began)}


def cross_encoder(pairs: Pairs) -> dict[str, Any]:
    from sentence_transformers import CrossEncoder

    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    model = CrossEncoder(name, device="cpu")
    model.predict(pairs[:32])
    began = time.perf_counter()
    model.predict(pairs, batch_size=32)
    return {"name": f"`{name}`", "rate": len(pairs) / (time.perf_counter() - began)}


if __name__ == "__main__":
    by_length = sorted(json.loads(Path(sys.argv[2]).read_bytes()), key=lambda p: sum(map(len, p)))
    passes = [globals()[sys.argv[1]](by_length) for _ in range(int(sys.argv[3]))]
    print(json.dumps(passes[0] | {"rate": statistics.median(each["rate"] for each in passes)}))
