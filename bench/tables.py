"""Tables in Markdown, and the way that figures are written."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path


def rounded(value: float) -> str:
    """Three significant digits, with no exponent."""
    decimals = max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:,.{decimals}f}"


def duration(seconds: float) -> str:
    for scale, unit in ((1.0, "s"), (1e-3, "ms")):
        if seconds >= scale:
            return f"{rounded(seconds / scale)} {unit}"
    return f"{rounded(seconds / 1e-6)} µs"


def megabytes(size: float) -> str:
    return f"{rounded(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{rounded(ratio)}\N{MULTIPLICATION SIGN}"


def line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


@dataclass
class Table:
    """Prints each row as it comes, since a suite takes minutes."""

    header: Sequence[str]
    lines: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.add(*self.header)
        self.add("---", *["---:"] * (len(self.header) - 1))

    def add(self, *cells: str) -> None:
        self.lines.append(line([*cells, *[""] * (len(self.header) - len(cells))]))
        print(self.lines[-1], flush=True)

    def __str__(self) -> str:
        return "\n".join(self.lines)


def replace_section(page: Path, name: str, content: str) -> None:
    """Rewrites what stands between `<!-- NAME -->` and `<!-- end -->`."""
    pattern = re.compile(rf"(<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, count = pattern.subn(lambda found: f"{found[1]}\n{content}\n\n", page.read_text())
    if count != 1:
        raise ValueError(f"{page} must have one section `{name}`")
    page.write_text(text)
