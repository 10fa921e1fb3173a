"""The published cross-encoders as they come, on the ranker's test sets and by our metrics."""

import argparse
import json
import statistics
import subprocess
from itertools import islice
from pathlib import Path

from other_language import dbqa
from runs import RANKING_SETS

import wenda
from wenda.tasks.ranking_metrics import score_ranking

ENGLISH = "cross-encoder/ms-marco-MiniLM-L6-v2"
CHINESE = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
SCORER = """
import json, sys
from sentence_transformers import CrossEncoder
print(json.dumps(CrossEncoder(sys.argv[1], device="cpu").predict(json.load(sys.stdin)).tolist()))
"""


def metrics(python: str, name: str, examples: list[wenda.RankingExample]) -> dict[str, float]:
    examples = [example for example in examples if any(example.labels or ())]
    pairs = json.dumps([(e.question, text) for e in examples for text in e.candidates])
    printed = subprocess.check_output([python, "-c", SCORER, name], input=pairs, text=True)
    scores = iter(json.loads(printed))
    each = [
        score_ranking(list(islice(scores, len(e.candidates))), e.labels or ()) for e in examples
    ]
    return {key: statistics.mean(found[key] for found in each) for key in ("map", "mrr")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder of docs/results.md")
    parser.add_argument("peers", help="a Python that has benchmarks/requirements-peers.txt")
    arguments = parser.parse_args()
    for name, (*_, test) in RANKING_SETS.items():
        examples = wenda.read_examples(arguments.data / test, "ranking")
        print(name, metrics(arguments.peers, ENGLISH, examples), flush=True)
    print("DBQA", metrics(arguments.peers, CHINESE, dbqa(arguments.data)[-1]))


if __name__ == "__main__":
    main()
