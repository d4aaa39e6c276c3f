"""Generates mpi.h and the entry points from the description of the API."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

import c_bindings
from description import DescriptionError, read_api


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abi", type=Path, required=True, help="the header of types and constants")
    parser.add_argument("--extensions", type=Path, required=True, help="the constants of mpi-ext.h")
    parser.add_argument("--inline", type=Path, action="append", default=[], help="inline functions for mpi.h")
    parser.add_argument("--header", type=Path, required=True, help="the mpi.h to write, beside mpi-ext.h")
    parser.add_argument("--sources", type=Path, required=True, help="the folder for the entry points")
    parser.add_argument("chapters", type=Path, nargs="+")
    options = parser.parse_args()

    api = read_api(options.chapters)
    abi_text = options.abi.read_text(encoding="utf-8")
    inline_text = "\n".join(file.read_text(encoding="utf-8") for file in options.inline)
    standard = c_bindings.prototypes_of(api, "MPI_")
    write_if_changed(options.header, c_bindings.header("TESSERA_MPI_H", abi_text, standard, inline_text))
    extensions = '#include "mpi.h"\n\n' + options.extensions.read_text(encoding="utf-8")
    extended = c_bindings.prototypes_of(api, "MPIX_")
    write_if_changed(options.header.with_name("mpi-ext.h"),
                     c_bindings.header("TESSERA_MPI_EXT_H", extensions, extended))
    for chapter in api.chapters:
        write_if_changed(options.sources / f"{chapter.name}.cpp", c_bindings.entry_points(api, chapter))


if __name__ == "__main__":
    try:
        main()
    except DescriptionError as error:
        sys.exit(str(error))
