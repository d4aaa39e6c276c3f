"""Runs the commands of a page of the manual in the working folder. Usage: run_page.py PAGE

The commands of an "sh" block must succeed. Those of a "console" block must print the lines that follow them,
in any order, apart from process ids and the host's name.
"""

import re
import subprocess
import sys
from pathlib import Path


def comparable(output: str) -> list[str]:
    return sorted(re.sub(r"pid \d+ on [\w.-]+", "pid", output).splitlines())


def run(script: str) -> subprocess.CompletedProcess[str]:
    print(script, flush=True)
    return subprocess.run(["bash", "-euo", "pipefail", "-c", script], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def with_lists_checked(script: str) -> str:
    """The shell's -e overlooks a command that fails before "&&"."""
    return re.sub(r"^.* && .*[^\\&|\n]$", r"\g<0>\ntest $? = 0", script, flags=re.MULTILINE)


def run_block(language: str, text: str) -> None:
    if language == "sh":
        result = run(with_lists_checked(text))
        print(result.stdout)
        if result.returncode != 0:
            sys.exit(f"the status was {result.returncode}")
        return
    for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        output = run(command).stdout
        if comparable(output) != comparable(expected):
            sys.exit(f"the page shows:\n{expected}but the command printed:\n{output}")


def main() -> None:
    page = Path(sys.argv[1]).read_text(encoding="utf-8")
    blocks = re.findall(r"^```(sh|console)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    if not blocks:
        sys.exit("the page has no commands")
    for language, text in blocks:
        run_block(language, text)


if __name__ == "__main__":
    main()
