"""An `Attribution` that shows itself in Jupyter, and saves as a page or as a picture."""

from pathlib import Path
from typing import TYPE_CHECKING

from qhg.errors import InputError
from qhg.explain.attribution import Attribution
from qhg.files import PathLike, atomic_path, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".html", ".htm", ".png")


class Explanation(Attribution):
    """fontTools and Matplotlib are slow to import, so each is loaded when it is first needed."""

    def __repr__(self) -> str:
        return f"Explanation({self.headline!r})"

    def html(self) -> str:
        """A whole page, with the glyphs that it needs inside it."""
        from qhg.explain import page

        return page.whole_page(self)

    def _repr_html_(self) -> str:
        from qhg.explain import page

        return page.fragment(self)

    def figure(self) -> "Figure":
        from qhg.explain import picture

        return picture.draw(self)

    def save(self, path: PathLike) -> None:
        """Writes a page or a picture, as the name's ending says."""
        if check_suffix(path) == ".png":
            with atomic_path(path) as scratch:
                self.figure().savefig(scratch, dpi=130)
        else:
            write_text(path, self.html())


def check_suffix(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()) not in _SUFFIXES:
        raise InputError(f"Cannot write {path}: the name must end in .html or .png.")
    return suffix
