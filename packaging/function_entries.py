"""Reads the text of the functions' man pages; man/README.md gives its format."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from description import entries

FIELD = re.compile(r"(\w+)((?:\s+\w+)*):(.*)((?:\n.*)*)")


class EntryError(Exception):
    pass


@dataclass
class Field:
    """`keyword names: first_line`, and the indented lines below it."""
    place: str
    keyword: str
    names: list[str]
    first_line: str
    indented: str

    @property
    def sentences(self) -> str:
        return " ".join(f"{self.first_line} {self.indented}".split())


@dataclass
class Entry:
    """What is written for one page, or a part that several pages have in common."""
    place: str
    names: list[str]
    purpose: str
    paragraphs: list[str]
    arguments: dict[str, str] = field(default_factory=dict)
    errors: list[tuple[list[str], str]] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)
    # Declarations that the description of the API does not have.
    c: str = ""
    fortran: str = ""

    def add(self, line: Field, parts: dict[str, "Entry"]) -> None:
        if line.keyword == "argument":
            self.arguments |= dict.fromkeys(line.names, line.sentences)
        elif line.keyword == "error":
            self.errors.append((line.names, line.sentences))
        elif line.keyword == "limit":
            self.limits.append(line.sentences)
        elif line.keyword == "see":
            self.related += line.sentences.split()
        elif line.keyword == "c":
            self.c = line.indented
        elif line.keyword == "fortran":
            self.fortran = line.indented
        elif line.keyword == "with":
            for name in line.sentences.split():
                if name not in parts:
                    raise EntryError(f'{line.place}: no part "{name}" stands above')
                self.take(parts[name])
        else:
            raise EntryError(f'{line.place}: unknown keyword "{line.keyword}"')

    def take(self, part: "Entry") -> None:
        self.paragraphs += part.paragraphs
        self.arguments = part.arguments | self.arguments
        self.errors += part.errors
        self.limits += part.limits
        self.related += part.related


@dataclass
class Chapter:
    title: str
    arguments: dict[str, str]  # For the pages that do not describe an argument themselves.
    pages: list[Entry]


def fields(file: Path) -> Iterator[Field]:
    for number, text in entries(file.read_text(encoding="utf-8")):
        found = FIELD.fullmatch(text)
        if not found:
            raise EntryError(f'{file}:{number}: expected "KEYWORD NAME...: TEXT"')
        yield Field(f"{file}:{number}", found[1], found[2].split(), found[3].strip(),
                    textwrap.dedent(found[4]).strip("\n"))


def read_table(file: Path) -> dict[str, str]:
    """The text for each name in a file such as kinds.txt."""
    return {name: line.sentences for line in fields(file) for name in line.names}


def read_chapter(file: Path) -> Chapter:
    chapter = current = Entry(str(file), [], "", [])
    pages: list[Entry] = []
    parts: dict[str, Entry] = {}
    for line in fields(file):
        if line.keyword == "chapter":
            chapter.purpose = line.first_line
        elif line.keyword in ("page", "part"):
            if not line.names:
                raise EntryError(f"{line.place}: a {line.keyword} needs a name")
            current = Entry(line.place, line.names, line.first_line, [line.indented] if line.indented else [])
            if line.keyword == "page":
                pages.append(current)
            else:
                parts[line.names[0]] = current
        else:
            current.add(line, parts)
    return Chapter(chapter.purpose, chapter.arguments, pages)
