"""A jieba user dictionary, whose lines are `word [frequency] [tag]`."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping

from ..data.errors import log
from .folding import code_points, fold, is_han, splits_run

_ENTRY = re.compile(r"(.+?)(?: ([0-9]+))?(?: [a-z]+)?")


class UserDictionary:
    """Entries are folded as texts are. A frequency of 0 removes a word; a later line wins.

    jieba weighs the all-Chinese words against its own. It never sees other characters, so a word
    that has some, such as `T恤`, `C++` or `马克·吐温`, is instead kept whole wherever it occurs.
    """

    def __init__(self, text: str) -> None:
        entries: dict[str, int | None] = {}
        for line in text.splitlines():
            if entry := _ENTRY.fullmatch(" ".join(fold(line).split())):
                entries[entry[1]] = int(entry[2]) if entry[2] else None
        if spaced := [word for word in entries if " " in word]:
            log.warning(
                f"ignoring {len(spaced):,} dictionary entries such as {spaced[0]!r:.40}: "
                "a word cannot contain a space"
            )
        self.chinese = {w: count for w, count in entries.items() if is_han(code_points(w)).all()}
        self._whole = {w for w, count in entries.items() if count != 0 and " " not in w}
        self._whole -= self.chinese.keys()
        self._sizes = sorted(set(map(len, self._whole)), reverse=True)
        self._initials = "".join(sorted({re.escape(word[0]) for word in self._whole}))

    def whole_words(self, folded: str) -> Iterator[tuple[int, int]]:
        """Where the words to keep whole lie: leftmost, then longest, and none inside a longer
        number or Latin word."""
        if not self._whole:
            return
        end = 0
        for initial in re.finditer(f"[{self._initials}]", folded):
            start = initial.start()
            if start < end or splits_run(folded, start):
                continue
            for size in self._sizes:
                word = folded[start : start + size]
                if word in self._whole and not splits_run(folded, start + len(word)):
                    end = start + len(word)
                    yield start, end
                    break


def private_jieba(words: Mapping[str, int | None]) -> Callable[[str], list[str]]:
    """jieba's cutter with `words` added, leaving the caller's own jieba as it is."""
    with warnings.catch_warnings(action="ignore"):
        import jieba
    private = jieba.Tokenizer()
    # `initialize` would go through a cache file in the shared temp folder.
    private.FREQ, private.total = private.gen_pfdict(private.get_dict_file())
    private.initialized = True
    for word, frequency in words.items():
        if frequency == 0:
            private.FREQ[word] = 0  # `add_word` would note the removal in a set shared by all
        else:
            private.add_word(word, frequency)
    return lambda text: private.lcut(text, HMM=False)
