"""What the three generators share: their common arguments, their errors and how they write files."""
from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from description import Api, DescriptionError, read_api

# From the API, the text of abi.h and extensions.h, and the arguments, makes the text of each file.
Generator = Callable[[Api, str, argparse.Namespace], dict[Path, str]]


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an unchanged file untouched, so that it is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def run(parser: argparse.ArgumentParser, generate: Generator) -> None:
    """`parser` has the generator's own arguments."""
    parser.add_argument("--abi", type=Path, required=True, help="Tessera's header of types and constants")
    parser.add_argument("--extensions", type=Path, required=True, help="the header of MPIX_ constants")
    parser.add_argument("--sources", type=Path, required=True, help="the folder for the generated sources")
    parser.add_argument("chapters", type=Path, nargs="+")
    options = parser.parse_args()
    definitions = "\n".join(file.read_text(encoding="utf-8") for file in (options.abi, options.extensions))
    try:
        files = generate(read_api(options.chapters), definitions, options)
    except DescriptionError as error:
        sys.exit(str(error))
    for path, text in files.items():
        write_if_changed(path, text)
