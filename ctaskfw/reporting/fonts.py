"""Users' names in figures, whatever their script."""

from functools import cache

from matplotlib import font_manager
from matplotlib.text import Text

_USUAL = "DejaVu Sans"  # It comes with matplotlib.


def legible(text: str) -> str:
    """A character that no installed font has is spelled in Latin letters, not drawn as a box."""
    if text.isascii():
        return text
    from anyascii import anyascii

    return "".join(c if c.isascii() or _family_with(c) else anyascii(c) or "?" for c in text)


def make_legible(artist: Text) -> None:
    artist.set_text(text := legible(artist.get_text()))
    if others := sorted({_family_with(c) for c in text if not c.isascii()} - {_USUAL}):
        artist.set_fontfamily([_USUAL, *others])


@cache
def _family_with(character: str) -> str:
    families = sorted(font_manager.get_font_names(), key=lambda name: (name != _USUAL, name))
    # The last resort has a box for every character.
    for family in (name for name in families if "last resort" not in name.casefold()):
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if font_manager.get_font(path).get_char_index(ord(character)):
            return str(family)
    return ""
