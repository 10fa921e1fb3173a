"""Finding a table's header, and the role of each column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .errors import InputError
from .files import listed
from .options import Request

MAX_TITLE_ROWS = 50
MAX_COLUMNS = 16_384
MAX_CELLS = 50_000_000
TITLE_ROWS = "rows above the header left out"
HEADERLESS = ("question", "text", "label")

# Each role's usual names, in tiers: a later tier counts only if no column has an earlier name.
_USUAL_NAMES = {
    "question": ["question questions query qtext questiontext 问题 问句 提问 查询 問題", "q 题目"],
    "text": [
        "passage passages passagetext context evidence paragraph sentence answersentence "
        "candidate candidates candidateanswer atext "
        "段落 篇章 材料 上下文 证据 句子 候选 候选句 候选句子 候选答案 證據 候選 候選答案",
        "text document content 文本 文章 文档 正文 内容 內容",
    ],
    "answer": ["answer answers answertext 答案 回答 标准答案 標準答案", "a reply 回复 答复"],
    "label": [
        "label labels relevance relevant correct iscorrect 标签 标注 相关性 是否正确 是否相关 標籤"
    ],
    "id": ["questionid qid queryid 问题id 问题编号 問題編號", "id 编号 編號"],
}


class Table(NamedTuple):
    """Rows are (place, cells). `header` is None where the columns are `HEADERLESS`."""

    header: Sequence[object] | None
    rows: Sequence[tuple[str, Sequence[Any]]]


def check_shape(rows: int, columns: int, name: str) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name}: the table spans {rows:,} rows and {columns:,} columns; the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells, blank ones included"
        )


def table_of_records(records: Sequence[tuple[str, Mapping[str, Any]]], request: Request) -> Table:
    header = list(dict.fromkeys(key for _, record in records for key in record))
    check_shape(len(records), len(header), request.name)
    return Table(header, [(place, [*map(record.get, header)]) for place, record in records])


def find_roles(header: Sequence[object], named: Mapping[str, str]) -> dict[str, int]:
    """The index of each role's column. The user's `named` columns come before usual names."""
    roles = {}
    for role, indices in _matches(header, named).items():
        if len(indices) > 1:
            raise InputError(
                f"the columns {listed(header[index] for index in indices)} could each be the "
                f"{role}; rename all but one, or choose with --column {role}=NAME"
            )
        if indices:
            roles[role] = indices[0]
        elif role in named or role == "question":
            raise InputError(missing_column(role, header, named))
    return roles


def missing_column(role: str, header: Iterable[object], named: Mapping[str, str]) -> str:
    wanted = f"column {named[role]!r}" if role in named else f"{role} column"
    return f"there is no {wanted} among {listed(header)}; name it with --column {role}=NAME"


def header_score(cells: Sequence[object], named: Mapping[str, str]) -> int:
    """How many roles `cells` would name as a header."""
    return sum(map(bool, _matches(cells, named).values()))


def is_headerless(cells: Sequence[object]) -> bool:
    """Whether a first row is a question, a sentence and a label, as in NLPCC's DBQA."""
    texts = [str(cell).strip().lower() for cell in cells]
    if len(texts) != len(HEADERLESS) or texts == ["0", "1", "2"]:  # pandas's default header
        return False
    return re.fullmatch(r"\d(\.\d+)?|true|false", texts[-1]) is not None


def _matches(header: Sequence[object], named: Mapping[str, str]) -> dict[str, list[int]]:
    names = [_folded(cell) for cell in header]
    taken = {_folded(name) for name in named.values()}
    matches = {}
    for role, tiers in _USUAL_NAMES.items():
        if role in named:
            exact = [index for index, cell in enumerate(header) if cell == named[role]]
            found = [exact, [i for i, name in enumerate(names) if name == _folded(named[role])]]
        else:
            usual = [set(tier.split()) - taken for tier in tiers]
            found = [[i for i, name in enumerate(names) if name in tier] for tier in usual]
        matches[role] = next(filter(None, found), [])
    return matches


def _folded(name: object) -> str:
    return re.sub(r"[\s_\-:*.]", "", unicodedata.normalize("NFKC", str(name)[:200]).casefold())
