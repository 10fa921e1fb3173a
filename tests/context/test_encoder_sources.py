import io
import shutil
import tarfile
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import huggingface_hub
import pytest
from encoder_stand_ins import write_bert, write_elmo

from wenda import InputError
from wenda.features.context import ContextStore, downloads, sources


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return write_elmo(tmp_path_factory.mktemp("module"))


@pytest.fixture
def hub(module, tmp_path, monkeypatch):
    """Serves `body`, or nothing at all when that is None. It also plays the part of `elmo`."""
    packed, over = io.BytesIO(), threading.Event()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.add(module, ".")
    state = SimpleNamespace(body=packed.getvalue(), asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.asked.append(self.path)
            if state.body is None:
                over.wait()
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("WENDA_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(sources, "ELMO_URL", f"{state.url}/elmo/3")
        yield state
        over.set()
        server.shutdown()


def test_a_module_is_fetched_once_and_not_into_the_temp_folder(hub, module, tmp_path, monkeypatch):
    described = ContextStore.open(module).describe()
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    assert ContextStore.reopen("elmo", described, None).source == "elmo"
    assert ContextStore.open("elmo").describe() == described
    assert hub.asked == ["/elmo/3?tf-hub-format=compressed"]
    assert not list((tmp_path / "temp").iterdir())


def test_an_address_in_a_model_is_fetched_only_when_the_caller_passes_it(hub, module):
    described = ContextStore.open(module).describe()
    with pytest.raises(InputError, match="not fetched unasked"):
        ContextStore.reopen(hub.url, described, None)
    assert ContextStore.reopen(hub.url, described, module).source == str(module)
    assert not hub.asked
    assert ContextStore.reopen(hub.url, described, hub.url).source == hub.url


@pytest.mark.parametrize(
    ("source", "known"),
    [
        *((name, True) for name in ("elmo", "hf://org/bert-1.5", "/models/bert", r"C:\bert")),
        *((name, False) for name in ("gs://a/b", "HTTPS://a/b", "kaggle://a/b", "hf://a/b/c")),
        *((name, False) for name in ("hf://../b", "hf://a/b@c", "//host/share", r"\\host\share")),
    ],
)
def test_which_names_are_well_known(source, known):
    assert sources.is_well_known(source) == known


@pytest.mark.parametrize("spoil", [lambda body: body[: len(body) // 2], lambda _: b"<html>"])
def test_a_bad_download_leaves_nothing_behind(hub, tmp_path, spoil):
    whole, hub.body = hub.body, spoil(hub.body)
    with pytest.raises(InputError, match=r"cannot fetch .* give its folder"):
        ContextStore.open(hub.url)
    assert not list((tmp_path / "cache" / "hub").iterdir())
    hub.body = whole
    assert ContextStore.open(hub.url).shape == (3, 8)


def test_a_silent_server_is_given_up(hub, monkeypatch):
    hub.body = None
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(huggingface_hub, "model_info", huggingface_hub.HfApi(hub.url).model_info)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    for source in ("elmo", "hf://org/name"):
        with pytest.raises(InputError, match=r"cannot fetch .*timed out.* give its folder"):
            ContextStore.open(source)


def test_a_model_keeps_its_commit_when_the_name_moves_on(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repository, old, new = tmp_path / "models--org--name", "a" * 40, "b" * 40
    write_bert(repository / "snapshots" / old)
    write_bert(repository / "snapshots" / new, seed=1)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(old)
    described = ContextStore.open("hf://org/name").describe()
    (repository / "refs" / "main").write_text(new)
    assert described["revision"] == old
    assert ContextStore.reopen("hf://org/name", described, None).describe() == described
    with pytest.raises(InputError, match="is no commit"):
        ContextStore.reopen("hf://org/name", described | {"revision": "main"}, None)


def test_a_folder_is_stored_by_its_absolute_name(module, tmp_path, monkeypatch):
    shutil.copytree(module, tmp_path / "elmo")
    monkeypatch.chdir(tmp_path)
    store = ContextStore.open("./elmo")
    assert store.source == str(tmp_path / "elmo")
    (tmp_path / "elmo").rename(tmp_path / "moved")
    with pytest.raises(InputError, match="no such folder; give context="):
        ContextStore.reopen(store.source, store.describe(), None)
    with pytest.raises(InputError, match="not the encoder"):
        ContextStore.reopen(store.source, store.describe(), write_elmo(tmp_path / "other", seed=1))


def test_an_unknown_kind_of_name_lists_the_choices():
    with pytest.raises(InputError, match="elmo, hf://ORG/NAME, a TF-Hub URL or a folder"):
        ContextStore.open("other://name")
