"""Turns the Markdown that the manual uses into the body of a man page."""

import re

INLINE = re.compile(r"`([^`]+)`|\*\*(.+?)\*\*|\[([^\]]+)\]\([^)]*\)|\\([|<*])")


def escape(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha"), ("~", r"\(ti")):
        text = text.replace(plain, escaped)
    return text


def inline(text: str) -> str:
    """Code and strong text become bold, and a link becomes its text."""
    result, position = "", 0
    for match in INLINE.finditer(text):
        code, strong, link, literal = match.groups()
        result += escape(text[position:match.start()])
        result += rf"\fB{escape(code or strong)}\fR" if code or strong else inline(link or literal)
        position = match.end()
    return result + escape(text[position:])


def text_line(text: str) -> str:
    """A line that begins with a dot would be a request."""
    return r"\&" + text


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def table(rows: list[str]) -> list[str]:
    """A table is too wide for a terminal, so each row becomes a paragraph under its first cell."""
    headings = cells(rows[0])
    lines = []
    for row in map(cells, rows[2:]):
        middle = [f"{heading}: {cell}" for heading, cell in zip(headings[1:-1], row[1:-1]) if cell]
        lines += [".TP", text_line(inline(row[0]))]
        for paragraph in [*middle, *row[-1].split("<br>")]:
            lines += [text_line(inline(paragraph)), ".br"]
    return lines


def prose(lines: list[str]) -> list[str]:
    result = []
    for line in lines:
        if item := re.match(r"(-|\d+\.) (.*)", line):
            result += [r".IP \(bu 3" if item[1] == "-" else f".IP {item[1]} 3", text_line(inline(item[2]))]
        else:
            result += ([] if result else [".PP"]) + [text_line(inline(line.strip()))]
    return result


def block(text: str) -> list[str]:
    lines = text.splitlines()
    if text.startswith("```"):
        return [".PP", ".RS 2", ".EX", *(text_line(escape(line)) for line in lines[1:-1]), ".EE", ".RE"]
    if heading := re.match(r"(#+) (.*)", text):
        title = inline(heading[2].upper() if heading[1] == "#" else heading[2])
        return [".SH" if heading[1] == "#" else ".SS", title]
    return table(lines) if text.startswith("|") else prose(lines)


def convert(markdown: str) -> str:
    blocks = re.findall(r"^```.*?^```$|^\S.*?(?=\n\n|\n?\Z)", markdown, re.MULTILINE | re.DOTALL)
    return "".join(line + "\n" for text in blocks for line in block(text))
