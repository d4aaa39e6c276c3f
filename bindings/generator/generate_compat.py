"""Generates a drop-in library's tables and entry points, from the API and another MPI's table of values."""
from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import compat_entry_points
import compat_fortran
from compat_facts import Facts
from description import read_api
from fortran_procedures import OWN_CHAPTERS
from generate import write_if_changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abi", type=Path, required=True, help="Tessera's header of types and constants")
    parser.add_argument("--values", type=Path, required=True, help="the table, in its family's folder")
    parser.add_argument("--sources", type=Path, required=True, help="the folder to write to")
    parser.add_argument("chapters", type=Path, nargs="+")
    options = parser.parse_args()

    whole = read_api(options.chapters)
    api = replace(whole, chapters=[chapter for chapter in whole.chapters if chapter.name not in OWN_CHAPTERS])
    abi = options.abi.read_text(encoding="utf-8")
    facts = Facts(abi, options.values.read_text(encoding="utf-8"))
    files = {"facts.hpp": facts.header(),
             "native.hpp": compat_entry_points.native_table(api),
             "c_entry_points.cpp": compat_entry_points.source(api, fast=False) + facts.object_definitions(),
             "fast_entry_points.cpp": compat_entry_points.source(api, fast=True),
             "mpi.h": compat_fortran.c_header(api, abi, facts),
             "fortran_entry_points.cpp": compat_fortran.source(whole, options.values.parent.name)}
    for name, text in files.items():
        write_if_changed(options.sources / name, text)


if __name__ == "__main__":
    main()
