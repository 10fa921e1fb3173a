"""Public data sets by name, downloaded once from pinned commits."""

import hashlib
import http.client
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .atomic import replacing
from .cache import cache_folder
from .errors import InputError, log
from .options import Task
from .trecqa import FOLDER_FILES

HOST = "https://raw.githubusercontent.com"
MAX_DOWNLOAD_BYTES = 2**28
TIMEOUT_SECONDS = 30


class RemoteFile(NamedTuple):
    """`name` lies under `folder` on the host, and under the data set's folder in the cache."""

    folder: str
    name: str
    sha256: str = ""


@dataclass(frozen=True)
class Dataset:
    task: Task
    credit: str
    terms: str
    files: tuple[RemoteFile, ...]
    splits: Mapping[str, str]


_WIKIQA = "lucadiliello/BERT-on-WikiQA/ab4e49842c17ccbc3510fc91113585f10ced82a1/WikiQACorpus"
_WIKIQA_TRAIN = (
    "rohantilva/Google-Like-Question-Answering-System/"
    "33b4bc236eebccb53dcfb396bfcccf3f88cf48dd/data/WikiQA"
)
_TRECQA = "castorini/NCE-CNN-Torch/9f57a6aa1be493d0bc385a75a690378c9b951b4f/data/TrecQA"
_TRECQA_SPLITS = {"train": "train-all", "dev": "clean-dev", "test": "clean-test"}
_CMRC = "cingtiye/Chinese_question_sentence_judgment/5ba62f37c2ec1a21bc6180b3a6d11dcb4b494f6b/data"

DATASETS = {
    "wikiqa": Dataset(
        "ranking",
        credit="WikiQA, by Yang, Yih and Meek (2015)",
        terms="for research only",
        files=(
            RemoteFile(
                _WIKIQA_TRAIN,
                "WikiQA-train.tsv.gz",
                "a176cfb7e9f9a6c838ba5556e1b9214cbfaee0dfd18d6d5de0f627a69d597e5a",
            ),
            RemoteFile(_WIKIQA, "WikiQA-dev.tsv"),
            RemoteFile(_WIKIQA, "WikiQA-test.tsv"),
        ),
        splits={"train": "WikiQA-train.tsv.gz", "dev": "WikiQA-dev.tsv", "test": "WikiQA-test.tsv"},
    ),
    "trecqa": Dataset(
        "ranking",
        credit="TrecQA, by Wang et al. (2007) and Yao et al. (2013)",
        terms="no licence is known, so ask its authors before any use beyond research",
        files=tuple(
            RemoteFile(_TRECQA, f"{folder}/{name}")
            for folder in _TRECQA_SPLITS.values()
            for name in FOLDER_FILES.values()
        ),
        splits=_TRECQA_SPLITS,
    ),
    "cmrc2018": Dataset(
        "reading",
        credit="CMRC 2018, by Cui et al. (2019)",
        terms="CC BY-SA 4.0",
        files=(
            RemoteFile(
                _CMRC,
                "cmrc2018_public.zip",
                "6c63dc27e728ec5231aeb7d2861b4c90b6c116390582e0c44416cf3edf030b16",
            ),
        ),
        # The zip's test.json has fake answers.
        splits={
            "train": "cmrc2018_public.zip:train.json",
            "dev": "cmrc2018_public.zip:trial.json",
            "test": "cmrc2018_public.zip:dev.json",
        },
    ),
}


def fetch_dataset(name: str) -> dict[str, str]:
    """The sources of "train", "dev" and "test". Only files that the cache lacks are downloaded."""
    if name not in DATASETS:
        raise InputError(f"there is no data set {name!r}; choose from {', '.join(DATASETS)}")
    dataset, folder = DATASETS[name], cache_folder() / "datasets" / name
    log.info(f"{dataset.credit}. Terms: {dataset.terms}.")
    for file in dataset.files:
        url, target = f"{HOST}/{file.folder}/{file.name}", folder / file.name
        try:
            if not target.exists():
                _download(url, target, file.sha256)
            elif not _has_hash(target, file.sha256):
                raise InputError(f"{target}: its SHA-256 is not that of {url}; delete it and retry")
        except (OSError, http.client.HTTPException) as error:
            raise InputError(
                f"cannot fetch {url} ({error}); download it yourself and save it as {target}"
            ) from None
    return {split: str(folder / source) for split, source in dataset.splits.items()}


def _download(url: str, target: Path, sha256: str) -> None:
    log.info(f"Downloading {url}")
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        content = response.read(MAX_DOWNLOAD_BYTES)
        if len(content) == MAX_DOWNLOAD_BYTES:
            raise OSError(f"it reaches the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
        if response.length or not content:
            raise OSError("the download was cut short")
        if response.headers.get_content_type() == "text/html":
            raise OSError("a web page came instead")
    with replacing(target) as partial:
        partial.write_bytes(content)
        if not _has_hash(partial, sha256):
            raise OSError("what came has the wrong SHA-256")


def _has_hash(path: Path, sha256: str) -> bool:
    return not sha256 or hashlib.sha256(path.read_bytes()).hexdigest() == sha256
