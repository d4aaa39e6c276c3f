"""Writes the programs' man pages, the reference of parameters and bash's completion into a build tree.

Flags and parameters come from the programs' own tables, and prose from the manual.
"""

import argparse
import os
import re
import subprocess
from pathlib import Path

from man_pages import Section, link, write

SOURCE = Path(__file__).resolve().parent.parent
WRAPPERS = ["mpicc", "mpicxx", "mpic++", "mpiCC", "mpifort", "mpif90", "mpif77"]
OPERANDS = {"nothing": "", "value": " VALUE", "pair": " NAME VALUE", "assignment": " NAME VALUE",
            "app_file": " FILE"}


def output_of(program: Path, option: str) -> str:
    """What a program prints without the builder's own settings, which could add plugins."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("TESSERA_", "OMPI_"))}
    environment["HOME"] = "/nonexistent"
    return subprocess.check_output([program, option], env=environment, encoding="utf-8")


def mpiexec_flags() -> list[tuple[list[str], str]]:
    """The spellings and the operands of each row of mpiexec's table."""
    path = SOURCE / "tools/mpiexec/cli/flags.cpp"
    rows = re.findall(r'^    \{"(-[^"]+)",\s+(\w+),', path.read_text(), re.MULTILINE)
    if not rows:
        raise SystemExit(f"{path} has no table of flags")
    return [(names.split(), OPERANDS[takes]) for names, takes in rows]


def options_in(help_text: str) -> list[tuple[str, str]]:
    """The indented lines of a help text, each as its options and their meaning."""
    return re.findall(r"^  (-.*?)  +(.*)", help_text, re.MULTILINE)


def flags_in(help_text: str) -> list[str]:
    names = " ".join(names for names, _ in options_in(help_text))
    return re.findall(r"(?<!\S)-[\w:-]+=?", names)


def options_section(help_text: str) -> str:
    rows = "".join(f"| `{names}` | {meaning} |\n" for names, meaning in options_in(help_text))
    return "# Options\n\n| Option | Meaning |\n|---|---|\n" + rows


def manual(page: str) -> str:
    return (SOURCE / "docs" / page).read_text(encoding="utf-8")


def write_man_page(share: Path, version: str, names: list[str], summary: str, sections: list[str]) -> None:
    see_also = ("# See also\n\n`mpiexec`(1), `mpicc`(1), `tessera_info`(1), `tessera`(7), and the manual, "
                "which begins at `share/doc/tessera/index.md` in the installation.\n")
    Section(share, 1, version).add_page(names, summary, "\n".join([*sections, see_also]))


def write_completion(share: Path, words: dict[str, list[str]]) -> None:
    script = (SOURCE / "packaging/completion.bash.in").read_text()
    for name, values in {**words, "WRAPPERS": WRAPPERS}.items():
        script = script.replace(f"@{name}@", " ".join(values))
    folder = share / "bash-completion/completions"
    write(folder / "mpiexec", script)
    for program in ["mpirun", "tessera_info", *WRAPPERS]:
        link(folder / program, "mpiexec")


def synopsis(text: str) -> str:
    return f"# Synopsis\n\n```\n{text.removeprefix('Usage: ').rstrip()}\n```\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("version")
    arguments = parser.parse_args()
    programs, share = arguments.build / "bin", arguments.build / "share"

    wrapper_help = output_of(programs / "mpicc", "-showme:help")
    info_help = output_of(programs / "tessera_info", "--help")
    reference = output_of(programs / "tessera_info", "--reference")
    flags = mpiexec_flags()
    spellings = "".join(f"- `{', '.join(names)}{operands}`\n" for names, operands in flags)

    write(share / "doc/tessera/parameter-reference.md", reference)
    write_man_page(share, arguments.version, ["mpiexec", "mpirun", "mpiexec.hydra", "orterun"],
                   "run an MPI job",
                   [synopsis(output_of(programs / "mpiexec", "--help")), manual("running.md"),
                    manual("clusters.md"), "# Every spelling of every option\n\n" + spellings])
    write_man_page(share, arguments.version, WRAPPERS, "compile and link MPI programs",
                   [synopsis(wrapper_help.splitlines()[0]), options_section(wrapper_help),
                    manual("compiling.md")])
    write_man_page(share, arguments.version, ["tessera_info"], "list Tessera's components and parameters",
                   [synopsis(info_help.splitlines()[0]), options_section(info_help), manual("parameters.md"),
                    reference])
    write_man_page(share, arguments.version, ["tessera_doctor"], "check a cluster's hosts and links",
                   [synopsis(output_of(programs / "tessera_doctor", "--help")), manual("doctor.md")])
    write_man_page(share, arguments.version, ["tessera_tune"], "measure which algorithms suit a machine",
                   [synopsis(output_of(programs / "tessera_tune", "--help")), manual("tuning.md")])
    for program, other in [("ompi_info", "Open MPI"), ("mpichversion", "MPICH")]:
        write_man_page(share, arguments.version, [program], f"answer scripts that expect {other}",
                       [synopsis(output_of(programs / program, "--help")), manual("moving.md")])
    write_completion(share, {"MPIEXEC_FLAGS": [name for names, _ in flags for name in names],
                             "INFO_FLAGS": flags_in(info_help), "WRAPPER_FLAGS": flags_in(wrapper_help)})


if __name__ == "__main__":
    main()
