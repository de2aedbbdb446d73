"""Puts users' text into Markdown so that it shows as it was written."""

import re

# An underscore within a word is no markup, and reports are also read in a terminal.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def plain(text: object) -> str:
    """Return text for a heading, a sentence or a table's cell."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(text).splitlines()))


def code(text: object) -> str:
    """Return a code span, or plain text for what a span in a table cannot hold."""
    return plain(text) if re.search(r"[`|\r\n]", str(text)) else f"`{text}`"


def code_block(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
