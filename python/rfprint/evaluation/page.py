"""One HTML page that needs no other file, no network and no script."""

import base64
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from .. import __version__
from ..core.text import printable


@dataclass
class Cell:
    text: str
    small: str = ""  # Under the text: an interval, or counts.
    style: str = ""


Row = Sequence[Any]  # Of plain text and cells.


class Table(NamedTuple):
    caption: str
    titles: Row
    rows: Sequence[Row]
    folded: bool = False


def published(text: str) -> Cell:
    """A paper's figure, which must never pass for one of ours."""
    return Cell(text, style="paper")


def counted(wrong: int, total: int) -> Cell:
    return Cell(f"{wrong:,} / {total:,}", style="unbroken")


def percent(share: float) -> str:
    return f"{100 * share:.2f}%"


def confusion_table(
    caption: str, truths: Sequence[str], answers: Sequence[str], counts: Any, folded: bool = False
) -> Table:
    rows = [
        [truth]
        + [
            Cell(f"{count:,}", style="right" if truth == answer else "wrong" if count else "")
            for answer, count in zip(answers, own, strict=True)
        ]
        for truth, own in zip(truths, counts, strict=True)
    ]
    return Table(caption, ["truth \\ answer", *answers], rows, folded)


@dataclass
class Page:
    title: str
    items: list[tuple[str, Any]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.items.append(("heading", text))

    def text(self, text: str) -> None:
        self.items.append(("text", text))

    def warning(self, text: str) -> None:
        self.items.append(("warning", text))

    def table(self, table: Table) -> None:
        self.items.append(("table", table))

    def figure(self, figure: Figure, caption: str) -> None:
        drawing = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text.
            figure.savefig(drawing, format="svg", metadata={"Date": None})
        self.items.append(("figure", (base64.b64encode(drawing.getvalue()).decode(), caption)))

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: printable(value) if type(value) is str else value,
        )
        return environment.from_string(_TEMPLATE).render(page=self, version=__version__)


_TEMPLATE = """\
{% macro cell(tag, c) -%}
{% if c is string %}<{{ tag }}>{{ c }}</{{ tag }}>
{%- else %}<{{ tag }} class="{{ c.style }}">{{ c.text }}
{%- if c.small %}<small>{{ c.small }}</small>{% endif %}</{{ tag }}>{% endif %}
{%- endmacro %}
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{{ page.title }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2128; background: white;
  max-width: 84em; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #d0d7de; }
p { max-width: 60em; overflow-wrap: anywhere; }
nav a { margin-right: 1em; white-space: nowrap; display: inline-block; }
.warning { border-left: 4px solid #bf8700; background: #fff8e1; padding: .5em 1em; }
details { margin: 1.2em 0; overflow-x: auto; }
summary { font-weight: 600; cursor: pointer; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin-top: .4em; }
th, td { padding: .25em .55em; text-align: right; border-bottom: 1px solid #e4e8ec;
  vertical-align: top; }
th { vertical-align: bottom; }
th:first-child, td:first-child, .words { text-align: left; }
td:first-child { white-space: nowrap; }
th small { white-space: normal; }
small { display: block; color: #57606a; font-size: 11px; white-space: nowrap; }
.paper { background: #f0eefa; color: #4b3f8f; font-style: italic; }
.unbroken { white-space: nowrap; }
.right { background: #dff3e3; }
.wrong { background: #fde3e1; }
figure { margin: 1.2em 0; }
img { max-width: 100%; }
figcaption, footer { color: #57606a; }
footer { margin-top: 3em; }
</style>
<h1>{{ page.title }}</h1>
<nav>
{% for kind, item in page.items %}
{% if kind == "heading" %}<a href="#part{{ loop.index }}">{{ item }}</a>{% endif %}
{% endfor %}
</nav>
{% for kind, item in page.items %}
{% if kind == "heading" %}
<h2 id="part{{ loop.index }}">{{ item }}</h2>
{% elif kind == "figure" %}
<figure><img alt="{{ item[1] }}" src="data:image/svg+xml;base64,{{ item[0] }}">
<figcaption>{{ item[1] }}</figcaption></figure>
{% elif kind == "table" %}
<details{% if not item.folded %} open{% endif %}><summary>{{ item.caption }}</summary><table>
<tr>{% for title in item.titles %}{{ cell("th", title) }}{% endfor %}</tr>
{% for row in item.rows %}
<tr>{% for one in row %}{{ cell("td", one) }}{% endfor %}</tr>
{% endfor %}
</table></details>
{% else %}
<p class="{{ kind }}">{{ item }}</p>
{% endif %}
{% endfor %}
<footer>Made by gr-rfprint {{ version }}.</footer>
</html>
"""
