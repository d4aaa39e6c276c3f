"""Generates a drop-in library's tables and entry points, from the API and another MPI's table of values."""
from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import command
import compat_entry_points
import compat_fortran
from compat_facts import Facts
from description import Api
from fortran_procedures import OWN_CHAPTERS


def generate(whole: Api, abi: str, options: argparse.Namespace) -> dict[Path, str]:
    api = replace(whole, chapters=[chapter for chapter in whole.chapters if chapter.name not in OWN_CHAPTERS])
    facts = Facts(abi, options.values.read_text(encoding="utf-8"))
    files = {"facts.hpp": facts.header(),
             "native.hpp": compat_entry_points.native_table(api),
             "c_entry_points.cpp": compat_entry_points.source(api, fast=False) + facts.object_definitions(),
             "fast_entry_points.cpp": compat_entry_points.source(api, fast=True),
             "mpi.h": compat_fortran.c_header(api, abi, facts),
             "fortran_entry_points.cpp": compat_fortran.source(whole, facts, options.values.parent.name)}
    return {options.sources / name: text for name, text in files.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--values", type=Path, required=True, help="the table, in its family's folder")
    command.run(parser, generate)


if __name__ == "__main__":
    main()
