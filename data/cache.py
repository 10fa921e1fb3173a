"""Where downloads and other rebuildable files are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`WENDA_CACHE`, or else `wenda` in the user's own cache. It may not exist yet."""
    if chosen := os.environ.get("WENDA_CACHE"):
        return Path(chosen).expanduser()
    root = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(root or Path.home() / ".cache") / "wenda"
