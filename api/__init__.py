"""Question answering in Keras: the DGCNN reader and the DAMPM ranker.

Each name loads on first use, so that importing this package is instant and starts no Keras.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wenda.data.errors import InputError as InputError
    from wenda.data.reading import ReadOptions as ReadOptions
    from wenda.data.reading import read_examples as read_examples
    from wenda.data.records import RankingExample as RankingExample
    from wenda.data.records import ReadingExample as ReadingExample
    from wenda.data.samples import sample_path as sample_path
    from wenda.retrieval.document_qa import DocumentQA as DocumentQA
    from wenda.retrieval.findings import Citation as Citation
    from wenda.retrieval.findings import Finding as Finding
    from wenda.retrieval.index import Index as Index
    from wenda.tasks.decoding import Answer as Answer
    from wenda.tasks.decoding import Evidence as Evidence
    from wenda.tasks.export import export as export
    from wenda.tasks.loading import load as load
    from wenda.tasks.ranker import Hit as Hit
    from wenda.tasks.ranker import Ranker as Ranker
    from wenda.tasks.reader import Reader as Reader
    from wenda.training.calibration import tune as tune
    from wenda.training.run import train as train
    from wenda.training.search import search as search

_HOMES = {
    "Answer": "tasks.decoding",
    "Citation": "retrieval.findings",
    "DocumentQA": "retrieval.document_qa",
    "Evidence": "tasks.decoding",
    "Finding": "retrieval.findings",
    "Hit": "tasks.ranker",
    "Index": "retrieval.index",
    "InputError": "data.errors",
    "Ranker": "tasks.ranker",
    "RankingExample": "data.records",
    "ReadOptions": "data.reading",
    "Reader": "tasks.reader",
    "ReadingExample": "data.records",
    "export": "tasks.export",
    "load": "tasks.loading",
    "read_examples": "data.reading",
    "sample_path": "data.samples",
    "search": "training.search",
    "train": "training.run",
    "tune": "training.calibration",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
