"""What the calls return. Each result prints as the command's text, and shows its page, if any, in a notebook."""

import html
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._graph import Json


@dataclass(frozen=True, repr=False)
class Listing:
    """A graph's kernels and micro-ops."""

    report: Json
    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class _Paged(Listing):
    _write_page: Callable[[Path], object]

    def page(self) -> str:
        """The self-contained HTML page. Making it repeats the call."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "page.html"
            self._write_page(path)
            return path.read_text(encoding="utf-8")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 900px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.page())}"></iframe>'


@dataclass(frozen=True, repr=False)
class ModelResult(_Paged):
    """A model's regions, ranked. `report` is the JSON of `tilelab model`."""


@dataclass(frozen=True, repr=False)
class Result(_Paged):
    """One run. `report` is its case in the JSON of `tilelab run`. `outputs` is empty after a timing-only run."""

    outputs: dict[str, Any]

    @property
    def verified(self) -> bool:
        return all(output["verified"] for output in self.report["outputs"].values())
