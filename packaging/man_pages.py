"""Writes man pages, and the links that give them further names."""

from dataclasses import dataclass
from pathlib import Path

import roff


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def link(path: Path, target: str) -> None:
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@dataclass
class Section:
    """A numbered section of the man pages, in a build tree's share/."""
    share: Path
    number: int
    version: str

    @property
    def folder(self) -> Path:
        return self.share / f"man/man{self.number}"

    def add_page(self, names: list[str], purpose: str, markdown: str) -> None:
        write(self.folder / f"{names[0]}.{self.number}",
              f'.nr HY 0\n.TH {names[0].upper()} {self.number} "" "Tessera {self.version}"\n.ad l\n'
              f".SH NAME\n{', '.join(names)} \\- {purpose}\n" + roff.convert(markdown))
        for name in names[1:]:
            self.add_alias(name, names[0])

    def add_alias(self, name: str, page: str) -> None:
        link(self.folder / f"{name}.{self.number}", f"{page}.{self.number}")
