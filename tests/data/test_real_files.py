import shutil

import pytest

from wenda.data import datasets
from wenda.data.reading import read_examples

pytestmark = pytest.mark.real_data


@pytest.mark.parametrize(
    ("name", "questions", "pairs", "correct"),
    [
        ("wikiqa/WikiQA-train.tsv.gz", 2118, 20360, 1040),
        ("wikiqa/WikiQA-dev.tsv", 296, 2733, 140),
        ("wikiqa/WikiQA-test.tsv", 633, 6165, 293),
        ("trecqa/train-all.tsv.gz", 1229, 53417, 6403),
        ("trecqa/clean-dev", 65, 1117, 205),
        ("trecqa/clean-test", 68, 1442, 248),
        ("trecqa/DEV.xml", 81, 1148, 222),
        ("trecqa/raw-dev.csv", 81, 1148, 222),
        ("trecqa/trecc_test.tsv", 68, 1442, 248),
        ("chinese/dbqa_dev.tsv", 878, 18494, 912),
    ],
)
def test_ranking_sets(real_data, name, questions, pairs, correct):
    examples = read_examples(real_data / name, "ranking", labelled=True)
    labels = [label for example in examples for label in example.labels]
    assert (len(examples), len(labels), sum(labels)) == (questions, pairs, correct)


@pytest.mark.parametrize(
    ("name", "questions", "passages"),
    [
        ("webqa/train.json", 2572, 2572),
        ("webqa/dev.json", 233, 233),
        ("webqa/me_test.ann.json", 3024, 3024),
        ("webqa/ir_200.json.gz", 200, 4000),
        ("chinese/rgb_zh.jsonl", 257, 6706),
        ("chinese/cmrc2018_public.zip:train.json", 10142, 10142),
        ("chinese/cmrc2018_public.zip:trial.json", 1000, 1000),
        ("chinese/cmrc2018_public.zip:dev.json", 3219, 3219),
        ("chinese/dureader_robust_dev.json", 1417, 1417),
        ("chinese/squad_dev_zh.json", 7192, 7192),
        ("chinese/DRCD_dev.json", 3524, 3524),
        ("chinese/hit_qa.jsonl", 5352, 5531),
        ("english/squad_dev-v1.1.json.zip", 10570, 10570),
    ],
)
def test_reading_sets(real_data, name, questions, passages):
    examples = read_examples(real_data / name, "reading", labelled=True)
    assert (len(examples), sum(len(e.passages) for e in examples)) == (questions, passages)
    for example in examples:
        for passage, start, end in example.located:
            assert example.passages[passage][start:end] in example.answers


@pytest.mark.parametrize(
    ("name", "folder", "sizes"),
    [("wikiqa", "wikiqa", [2118, 296, 633]), ("cmrc2018", "chinese", [10142, 1000, 3219])],
)
def test_named_sets_placed_by_hand(real_data, tmp_path, monkeypatch, name, folder, sizes):
    monkeypatch.setenv("WENDA_CACHE", str(tmp_path))
    monkeypatch.delattr(datasets, "_download")
    dataset, cache = datasets.DATASETS[name], tmp_path / "datasets" / name
    cache.mkdir(parents=True)
    for file in dataset.files:
        shutil.copy(real_data / folder / file.name, cache)
    sources = datasets.fetch_dataset(name).values()
    assert [len(read_examples(source, dataset.task)) for source in sources] == sizes
