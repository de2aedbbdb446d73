"""Keeps the names of joints, tasks, files and models as they are in a plot."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def literal_text() -> Iterator[None]:
    """Draw and save within this, or Matplotlib takes what is between two `$` for a formula."""
    from matplotlib import rc_context

    with rc_context(
        {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
    ):
        yield


def add_legend(owner: Any, axes: Any, **style: Any) -> None:
    """Name what is labelled in `axes`. Matplotlib would leave out a name that begins with `_`."""
    artists = [
        a for a in (*axes.lines, *axes.collections) if not a.get_label().startswith("_child")
    ]
    if artists:
        legend = owner.legend(artists, [" "] * len(artists), frameon=False, **style)
        for text, artist in zip(legend.get_texts(), artists, strict=True):
            text.set_text(artist.get_label())
