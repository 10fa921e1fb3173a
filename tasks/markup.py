"""Pieces of HTML that look right on light and dark pages.

Styles are inline, because Jupyter drops style sheets from a notebook that it does not trust yet.
"""

import html
import re
from collections.abc import Iterable

BLUE, AMBER, GREEN, GREY = "40,130,230", "245,160,20", "30,160,90", "128,128,128"
_LONGEST = 400

# Control codes, overrides of the writing direction, and lone surrogates, which UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OPENS_FORMULA = re.compile(r"[$\\]")


def escape(text: str, longest: int = _LONGEST) -> str:
    """Users' text as the content of an element, cut short beyond `longest` characters."""
    shown = text[:longest] + "…" * (len(text) > longest)
    escaped = html.escape(_UNPRINTABLE.sub("\ufffd", shown))
    # MathJax reads entities as their characters, but finds no formula across elements.
    return _OPENS_FORMULA.sub(r"<span>\g<0></span>", escaped)


def tint(colour: str, strength: float) -> str:
    return f"background-color:rgba({colour},{strength:.2f})"


def line(content: str) -> str:
    return f'<div style="margin:4px 0">{content}</div>'


def aside(content: str) -> str:
    return f'<span style="color:rgb({GREY})">{content}</span>'


def cell(content: object, style: str = "") -> str:
    return f'<td style="{style}">{content}</td>' if style else f"<td>{content}</td>"


def text_cell(content: str) -> str:
    return cell(content, "text-align:left;overflow-wrap:anywhere")


def table(
    heads: Iterable[str], rows: Iterable[Iterable[str]], text_head: str = "", style: str = ""
) -> str:
    """`rows` hold whole cells. `text_head` names a last column of `text_cell`s."""
    head = "".join(f"<th>{content}</th>" for content in heads)
    head += f'<th style="text-align:left">{text_head}</th>' * bool(text_head)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return (
        f'<div style="overflow-x:auto"><table style="margin:4px 0 12px;{style}">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )
