"""A sheet as a bitmap, or as true vector SVG or PDF. Any thread can do this."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QFont, QImage, QPageSize, QPainter, QPainterPath, QPdfWriter, QPen
from PySide6.QtSvg import QSvgGenerator

from bethelab.formats import atomic_write
from bethelab.progress import Progress
from bethelab_gui.canvas.batches import is_raster
from bethelab_gui.export.sheet import Sheet

Pixels = NDArray[np.uint8]
"""Rows, columns, and red, green, blue and a byte that is not used."""

Paint = Callable[[QPainter], object]

SHARPNESS = 2
_DOTS_AN_INCH = 96
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Painter(QPainter):
    """The painter of exports. The canvas's hairlines become one unit wide, as on screen."""

    def __init__(self, device: QImage | QSvgGenerator | QPdfWriter) -> None:
        super().__init__(device)
        self.setRenderHints(self.RenderHint.Antialiasing | self.RenderHint.LosslessImageRendering)

    def restore(self) -> None:
        """SVG would stay within the clip that has just ended, unless it is told the outer one."""
        super().restore()
        if self.hasClipping() and isinstance(self.device(), QSvgGenerator):
            self.setClipPath(self.clipPath())

    def setFont(self, font: QFont) -> None:  # type: ignore[override]
        """Without the coloured fringes that suit only the screen at hand."""
        plain = QFont(font)
        plain.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        super().setFont(plain)

    def strokePath(self, path: QPainterPath, pen: QPen | QColor) -> None:  # type: ignore[override]
        line, ratio = QPen(pen), self.device().devicePixelRatioF()
        if line.widthF() == 0 and not is_raster(self):
            line.setWidthF(1)
        super().strokePath(path, line)
        if line.widthF() == 0 and ratio >= 2:  # a wide line would be many times slower
            for shift in ((1 / ratio, 0), (0, 1 / ratio)):
                super().strokePath(path.translated(*shift), line)


def image_of(sheet: Sheet, sharpness: float, progress: Progress) -> QImage:
    image = QImage(sheet.size * sharpness, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(sharpness)
    image.fill(QColor(sheet.background))
    with Painter(image) as painter:
        sheet.paint(painter, progress)
    return image


def pixels_of(image: QImage) -> Pixels:
    ordered = image.convertToFormat(QImage.Format.Format_RGBX8888)
    shape = image.height(), image.width(), 4
    return np.frombuffer(ordered.constBits(), np.uint8).reshape(shape).copy()


def write(sheet: Sheet, path: Path, progress: Progress) -> None:
    suffix = path.suffix.lower()
    with atomic_write(path) as file:
        if suffix == ".png":
            from PIL import Image  # Qt's writer would hold the interpreter all the while

            pixels = pixels_of(image_of(sheet, SHARPNESS, progress))[..., :3]
            Image.fromarray(pixels).save(file, "PNG", dpi=(SHARPNESS * _DOTS_AN_INCH,) * 2)
        elif suffix == ".svg":
            file.write(svg_of(sheet.size, partial(sheet.paint, progress=progress)).encode())
        else:
            page = QSizeF(sheet.size) * (72 / _DOTS_AN_INCH)
            file.write(pdf_of(page, [partial(sheet.paint, progress=progress)]))
        progress(1)


def svg_of(size: QSize, paint: Paint) -> str:
    buffer, device = QBuffer(), QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Tiny cannot clip
    device.setOutputDevice(buffer)
    device.setResolution(_DOTS_AN_INCH)
    device.setSize(size)
    device.setViewBox(QRect(QPoint(), size))
    device.setTitle("Bethe Lab")
    with Painter(device) as painter:
        paint(painter)
    markup = _NOT_IN_XML.sub("\ufffd", bytes(buffer.data().data()).decode())
    # Qt opens a group at every change of state, used or not, and names no font to fall back on.
    markup = re.sub(r"<g [^<>]*>\s*</g>\s*", "", markup)
    return re.sub(r'(<[^<>]* font-family="[^"<>]*)"', r'\1, sans-serif"', markup)


def pdf_of(points: QSizeF, pages: Iterable[Paint], title: str = "") -> bytes:
    """Pages of this size in points. They are painted in pixels."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device = QPdfWriter(buffer)
    device.setTitle(title)
    device.setResolution(_DOTS_AN_INCH)
    device.setCreator("Bethe Lab")
    device.setPageSize(
        QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    device.setPageMargins(QMarginsF())
    with Painter(device) as painter:
        for number, paint in enumerate(pages):
            if number:
                device.newPage()
            paint(painter)
    return bytes(buffer.data().data())
