import hashlib
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from wenda.data import datasets
from wenda.data.cache import cache_folder
from wenda.data.datasets import DATASETS, Dataset, RemoteFile, fetch_dataset
from wenda.data.errors import InputError
from wenda.data.reading import read_examples

CONTENT = b"q\ta\t1\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.reply
        self.server.requests.append(self.path)
        self.send_response(reply["status"])
        self.send_header("Content-Type", reply["type"])
        self.send_header("Content-Length", len(reply["body"]) + reply["missing"])
        self.end_headers()
        self.wfile.write(reply["body"])

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    file = RemoteFile("owner/commit", "a.tsv", hashlib.sha256(CONTENT).hexdigest())
    tiny = Dataset("ranking", "Tiny", "for tests only", (file,), {"train": "a.tsv"})
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        server.reply = {"status": 200, "type": "text/plain", "body": CONTENT, "missing": 0}
        monkeypatch.setattr(datasets, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(DATASETS, "tiny", tiny)
        monkeypatch.setenv("WENDA_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once_and_its_terms_are_stated(server, caplog):
    caplog.set_level(logging.INFO, "wenda")
    assert fetch_dataset("tiny") == fetch_dataset("tiny")
    assert server.requests == ["/owner/commit/a.tsv"]
    assert caplog.text.count("Terms: for tests only") == 2
    assert read_examples(fetch_dataset("tiny")["train"], "ranking")[0].candidates == ("a",)


def test_trecqa_arrives_as_folders(server):
    server.reply["body"] = b"1\n"
    sources = fetch_dataset("trecqa")
    assert list(sources) == ["train", "dev", "test"]
    assert all(read_examples(source, "ranking")[0].labels == (1,) for source in sources.values())


def test_files_placed_by_hand_are_used_and_checked(server, tmp_path):
    path = tmp_path / "datasets" / "tiny" / "a.tsv"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    assert fetch_dataset("tiny") == {"train": str(path)}
    path.write_bytes(b"something else")
    with pytest.raises(InputError, match=r"SHA-256 .* delete it"):
        fetch_dataset("tiny")
    assert not server.requests


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 404}, "404"),
        ({"missing": 5}, "cut short"),
        ({"type": "text/html"}, "a web page"),
        ({"body": b"other"}, "wrong SHA-256"),
        ({"body": b"x" * 200}, "limit of 100 bytes"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, monkeypatch, reply, cause):
    monkeypatch.setattr(datasets, "MAX_DOWNLOAD_BYTES", 100)
    server.reply.update(reply)
    with pytest.raises(InputError, match=rf"{cause}.* save it as .*a\.tsv"):
        fetch_dataset("tiny")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_an_unknown_name():
    with pytest.raises(InputError, match="wikiqa, trecqa, cmrc2018"):
        fetch_dataset("squad")


def test_the_default_cache_is_the_users_own(tmp_path, monkeypatch):
    monkeypatch.delenv("WENDA_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "wenda"
