"""Small data sets for trying things out. A language model wrote and labelled them."""

from pathlib import Path


def sample_path(task: str, demo: bool = False) -> Path:
    """The `"reading"` or `"ranking"` sample, or with `demo` one question that is not in it."""
    return Path(__file__).with_name(f"{task}{'_demo' if demo else ''}.jsonl")
