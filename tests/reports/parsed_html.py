"""Reading a picture back as a browser would."""

from html.parser import HTMLParser

import numpy as np

AWKWARD = '<script>alert(1)</script> "><img src=x> & $5 or $6 \\(x\\) \ud800\x1b\u202e 白云山'
OWN_TAGS = {"b", "div", "h4", "mark", "span", "table", "tbody", "td", "th", "thead", "tr", "u"}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tables, self.nodes, self.tags, self._open = [], [], set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        while self._open.pop() != tag:
            assert "meta" in self.tags  # which has no end tag

    def handle_data(self, data):
        self.nodes.append((data, set(self._open)))
        if {"td", "th"} & set(self._open):
            self.tables[-1][-1][-1] += data

    def inside(self, *tags):
        return [text for text, around in self.nodes if around >= set(tags)]

    @property
    def text(self):
        return "".join(self.inside())

    def heat_maps(self):
        """Each table's column heads and values."""
        signs = {"·": 0, "●": 1}
        return [
            (head[1:], np.array([[float(signs.get(x, x)) for x in row[1:]] for row in rows]))
            for head, *rows in self.tables
        ]


def assert_text_stays_text(html):
    parsed = Parsed(html)
    assert parsed.tags <= OWN_TAGS
    assert "<" in parsed.text and "$" in parsed.text
    # MathJax looks for a formula within one run of text.
    assert all(len(text) == 1 for text in parsed.inside() if "$" in text or "\\" in text)
    assert not {"\ud800", "\x1b", "\u202e"} & set(html)
