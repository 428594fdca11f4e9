"""The icons of buttons: Material Design Icons, from the font that qtawesome carries."""

import json
from functools import cache
from pathlib import Path

import qtawesome
from PySide6.QtGui import QColor, QIcon, QImage, QPixmap
from qtawesome.iconic_font import FontError, IconicFont

from bethelab_gui.base.theme import mixed, theme

_FOLDER = Path(qtawesome.__file__).with_name("fonts")
_PIXELS = 64


def icon(name: str, colour: str = "") -> QIcon:
    colour, disabled = colour or theme().text, mixed(theme().muted, theme().panel, 0.55)
    if font := _font():
        return QIcon(font.icon(f"mdi6.{name}", color=colour, color_disabled=disabled))
    drawn = QIcon(_drawn(name, QColor(colour).name()))
    drawn.addPixmap(_drawn(name, QColor(disabled).name()), QIcon.Mode.Disabled)
    return drawn


def _file(suffix: str) -> Path:
    return max(_FOLDER.glob(f"materialdesignicons6-*{suffix}"))


@cache
def _font() -> IconicFont | None:
    """Unless it is told the folder, qtawesome installs all its fonts for a user of Windows."""
    try:
        return IconicFont(("mdi6", _file(".ttf").name, _file(".json").name, str(_FOLDER)))
    except FontError:  # Windows can be set to refuse fonts that are not installed.
        return None


@cache
def _characters() -> dict[str, str]:
    codes = json.loads(_file(".json").read_bytes())
    return {name: chr(int(code, 16)) for name, code in codes.items()}


@cache
def _drawn(name: str, colour: str) -> QPixmap:
    """Pillow reads the font itself, without the system."""
    from PIL import Image, ImageDraw, ImageFont

    image, middle = Image.new("RGBA", (_PIXELS, _PIXELS), f"{colour}00"), (_PIXELS / 2,) * 2
    font = ImageFont.truetype(_file(".ttf"), round(0.875 * _PIXELS))
    ImageDraw.Draw(image).text(middle, _characters()[name], colour, font, anchor="mm")
    pixels = image.tobytes()
    return QPixmap(QImage(pixels, _PIXELS, _PIXELS, QImage.Format.Format_RGBA8888).copy())
