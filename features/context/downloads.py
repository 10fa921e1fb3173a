"""Fetching an encoder once. A copy that is here already is used without the network."""

import hashlib
import re
import tempfile
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

from ...data.cache import cache_folder
from ...data.errors import InputError, log
from .elmo import Elmo, import_hub
from .hf_folder import FILE_PATTERNS, read_config, require_extra
from .transformer import Transformer

TIMEOUT_SECONDS = 10
FLAG = "context= or --context"


def download_module(url: str) -> Path:
    """A TF-Hub module's folder.

    `hub.resolve` would use the shared temp folder, wait for ever on a silent server, and wait ten
    minutes for the lock of a download that was killed.
    """
    folder = cache_folder() / "hub" / hashlib.sha256(url.encode()).hexdigest()[:32]
    if folder.is_dir():
        return folder
    try:
        parts = urllib.parse.urlsplit(url)
        query = f"{parts.query}&tf-hub-format=compressed".lstrip("&")  # TF-Hub's protocol
        address = parts._replace(query=query).geturl()
        with urllib.request.urlopen(address, timeout=TIMEOUT_SECONDS) as response:
            log.info(f"Downloading {url}")
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
                partial = Path(scratch, "module")
                partial.mkdir()
                manager = import_hub().resolver.DownloadManager(url)
                manager.download_and_uncompress(response, str(partial))
                Elmo.files(partial)
                partial.rename(folder)
    except Exception as error:
        if not folder.is_dir():  # else another process was quicker
            raise _unreachable(url, error, FLAG) from error
    return folder


def download_transformer(name: str, revision: str | None, flag: str) -> Path:
    """A snapshot in Hugging Face's own cache. The folder's name is its commit."""
    require_extra()
    import huggingface_hub

    if revision is not None and not re.fullmatch("[0-9a-f]{40}", revision):
        raise InputError(f"the model is damaged: {revision!r} is no commit of hf://{name}")

    def snapshot(patterns: list[str], local: bool = False) -> Path:
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=patterns, local_files_only=local
            )
        )

    with suppress(OSError, ValueError):
        folder = snapshot(FILE_PATTERNS, local=True)
        Transformer.files(folder)
        return folder
    try:
        # Unlike the download, this call takes a time limit.
        huggingface_hub.model_info(name, revision=revision, timeout=TIMEOUT_SECONDS)
        read_config(snapshot(["config.json"]))  # before gigabytes of an unusable model
        log.info(f"Downloading hf://{name}")
        return snapshot(FILE_PATTERNS)
    except InputError as error:
        raise InputError(f"encoder hf://{name}: {error}") from None
    except Exception as error:
        raise _unreachable(f"hf://{name}", error, flag) from error


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _unreachable(address: str, error: Exception, flag: str) -> InputError:
    return InputError(
        f"cannot fetch the encoder {address} ({first_line(error)}); check the name and the "
        f"network, or download it elsewhere and give its folder as {flag}"
    )
