"""Copies the manual into the one folder in which it is installed, and gives it an index.

The index is the README's list of pages. Links are changed to suit the new place.
"""

from __future__ import annotations

import argparse
import re
import shutil
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
# Code is matched too, so that what only looks like a link there is left alone.
CODE_OR_LINK = re.compile(r"^```.*?^```$|`[^`]*`|\[([^\]]+)\]\((?!https?:)([^)#\s]+)(#[^)\s]*)?\)",
                          re.MULTILINE | re.DOTALL)


def installed_path(target: Path, files: list[Path]) -> str | None:
    """Where a file of the source tree lies, seen from the installed manual. None if it is not installed."""
    if target in files or target.parent == SOURCE / "docs":
        return target.name
    if target.is_relative_to(SOURCE / "examples"):
        return str(target.relative_to(SOURCE))
    return "index.md" if target == SOURCE / "README.md" else None


def with_links_moved(markdown: str, folder: Path, files: list[Path]) -> str:
    """The links of `markdown` are relative to `folder`. One to a file that is not installed becomes text."""
    def moved(found: re.Match[str]) -> str:
        text, path, heading = found.groups("")
        if not path:
            return found[0]
        target = (folder / path).resolve()
        if installed := installed_path(target, files):
            return f"[{text}]({installed}{heading})"
        name = f"`{target.relative_to(SOURCE)}`"
        return f"{text} (in Tessera's source)" if text == name else f"{text} ({name} in Tessera's source)"

    return CODE_OR_LINK.sub(moved, markdown)


def index() -> str:
    _, heading, contents = (SOURCE / "README.md").read_text(encoding="utf-8").partition("\n## Manual\n")
    if not heading:
        raise SystemExit('README.md has no section "Manual" to make the index from')
    return "# Tessera's manual\n" + contents.replace("\n### ", "\n## ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    folder, files = arguments.folder, [file.resolve() for file in arguments.files]

    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        if file.suffix == ".md":
            page = with_links_moved(file.read_text(encoding="utf-8"), file.parent, files)
            (folder / file.name).write_text(page, encoding="utf-8")
        else:
            shutil.copyfile(file, folder / file.name)
    (folder / "index.md").write_text(with_links_moved(index(), SOURCE, files), encoding="utf-8")


if __name__ == "__main__":
    main()
