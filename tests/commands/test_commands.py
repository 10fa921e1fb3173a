import json
import re
from pathlib import Path

import pytest
import pytrec_eval

import wenda
from wenda.cli import main
from wenda.features.vector_files import read_vectors

ROOT = Path(__file__).parents[2]
READING, RANKING = wenda.sample_path("reading"), wenda.sample_path("ranking")


@pytest.fixture
def command(capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        out, err = capsys.readouterr()
        return err if status else out

    return run


@pytest.mark.parametrize(
    ("script", "answer"), [("train_dgcnn.py", "382米"), ("train_dampm.py", "Bram Stoker")]
)
def test_a_script_without_arguments_answers_a_new_question(python, tmp_path, script, answer):
    done = python(ROOT / script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert answer in done.stdout.split("did not train on")[1]
    assert float(re.search(r"(?:score|map) (\S+)", done.stdout)[1]) > 0.7  # on held-out questions
    assert "epoch 1: loss" in done.stderr and "0000 " not in done.stderr.split("epoch 1")[0]
    assert len(list(tmp_path.glob("runs/*/model.h5"))) == 1


def test_help_and_import_load_no_keras(python):
    probe = (
        "import sys, wenda.cli\n"
        "try: wenda.cli.main(['train', 'dampm', '--help'])\n"
        "finally: print({'keras', 'tensorflow', 'pandas', 'gensim'} & set(sys.modules))"
    )
    shown = python("-c", probe).stdout
    assert "--k-question" in shown and shown.endswith("set()\n")


def test_ask_agrees_with_python_and_keeps_text_as_text(command, ranker, ranker_run):
    texts = ["[bold]Stoker[/nothing] wrote it", "\x1b[2Jcleared\nline\x9b"]
    asked = ("ask", ranker_run, "-q", "who wrote it?", "-p", texts[0], "-p", texts[1])
    shown = command(*asked)
    assert texts[0] in shown and r"\x1b[2Jcleared\nline\x9b" in shown
    assert json.loads(command(*asked, "--json")) == list(map(vars, ranker.rank(asked[3], texts)))


def test_predict_writes_one_line_a_question(command, reader, reader_run, tmp_path):
    command("predict", reader_run / "model.h5", READING, "--out", tmp_path / "out.jsonl")
    lines = (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()
    assert [(line["id"], line["answer"]) for line in map(json.loads, lines)] == [
        (example.id, answers[0].text) for example, answers in reader.predict(READING)
    ]


def test_evaluate_agrees_with_trec_eval_on_its_own_files(command, ranker_run, tmp_path):
    run, qrels = tmp_path / "run", tmp_path / "qrels"
    files = ("--trec-run", run, "--trec-qrels", qrels)
    shown = command("evaluate", ranker_run, RANKING, "--json", "--against", ranker_run, *files)
    metrics = json.loads(shown)
    names = {"map": "map", "mrr": "recip_rank", "p_at_1": "P_1", "ndcg": "ndcg"}
    judged = pytrec_eval.parse_qrel(qrels.read_text().splitlines())
    oracle = pytrec_eval.RelevanceEvaluator(judged, set(names.values()))
    rows = oracle.evaluate(pytrec_eval.parse_run(run.read_text().splitlines())).values()
    assert metrics["questions"] == len(rows)
    for ours, theirs in names.items():
        assert metrics[ours] == pytest.approx(sum(row[theirs] for row in rows) / len(rows))
    assert metrics["interval"][0] < metrics["map"] < metrics["interval"][1]
    assert (metrics["difference"], metrics["p_value"]) == (0, 1)


def test_word2vec_feeds_training_with_a_config_file_and_tune(command, tmp_path):
    command("word2vec", READING, "--out", tmp_path / "zh.bin", "--width", 10)
    assert read_vectors(tmp_path / "zh.bin")["多少"].shape == (10,)
    (tmp_path / "settings.toml").write_text('width = 8\nepochs = 9\nmax_span = "none"')
    shown = command(
        *("train", "dgcnn", "--train", READING, "--test", READING, "--out", tmp_path / "run"),
        *("--vectors", tmp_path / "zh.bin", "--config", tmp_path / "settings.toml"),
        *("--epochs", 1, "--no-traits", "--dilations", 1, 3),
    )
    assert "test: accuracy" in shown
    assert "span_score" in command("tune", tmp_path / "run", READING)
    config = wenda.load(tmp_path / "run").config
    assert (config.width, config.epochs, config.traits, config.dilations) == (8, 1, False, (1, 3))


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", [], "data.jsonl: the file is empty"),
        ('{"question": "谁？", "passages": ["他"]}', [], "line 1: the question has no answers"),
        ('{"question": "a", "candidates": ["b"], "labels": [1]}', [], "ranking data"),
        ('{"question": "谁？", "passages": "他", "answers": ["他"]}', [], "must be a list"),
        ('{"question": "谁？", "passages": ["他"], "answers": ["她"]}', [], "no training answer"),
        ("", ["--dropout", "2"], "dropout=2"),
        ("", ["--preset", "best"], "choose from default, paper"),
        ("", ["--epoch", "2"], "unrecognized arguments"),
        ("", ["--column", "label"], "joined by ="),
    ],
)
def test_a_mistake_is_one_line_before_any_training(command, tmp_path, content, arguments, message):
    path = tmp_path / "data.jsonl"
    path.write_text(content, encoding="utf-8")
    files = ("--train", path, "--dev", path, "--out", tmp_path / "run")
    last = command("train", "dgcnn", *files, *arguments, status=2).splitlines()[-1]
    assert last.startswith("wenda: ") and message in last
    assert not (tmp_path / "run").exists()


def test_an_input_is_never_written_over(command, reader_run, tmp_path):
    path = tmp_path / "data.jsonl"
    path.write_bytes(READING.read_bytes())
    assert "also an input" in command("predict", reader_run, path, "--out", path, status=2)
    assert path.read_bytes() == READING.read_bytes()
