"""Cleaning a picture: a Potts model of its pixels, each with the likelihood of its noisy grey."""

import base64
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from bethelab.arguments import require_whole
from bethelab.arrays import Floats, Ints
from bethelab.caching import cached_property
from bethelab.errors import InputError
from bethelab.families import spins
from bethelab.families.applications.application import Application
from bethelab.families.parameters import Seed, checked
from bethelab.model import FactorGraph, RunSettings, tables

LONGEST_SIDE, USUAL_SIDE, MOST_GREYS = 1000, 200, 8
MOST_FILE_PIXELS = 50_000_000
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".pbm")
_IMAGE_FORMATS = "PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "PPM"  # none that starts a program

Side = Annotated[int, "Pixels along a side", 2, LONGEST_SIDE]
Greys = Annotated[int, "Greys", 2, MOST_GREYS]
Noise = Annotated[float, "Noise", 0, 1]
Smoothness = Annotated[float, "Smoothness J", 0, 20]


@dataclass(frozen=True)
class Picture(Application):
    """`noise` is the chance that a pixel takes one of the other greys, each as likely.

    Equal neighbours weigh e^`smoothness` times as much as unequal ones. `pixels` holds the
    original's brightness, a byte each and row by row, in base 64.
    """

    kind, look = "picture", "pixels"
    settings = RunSettings(damping=0.1, tol=1e-4, max_sweeps=500)

    rows: Side
    columns: Side
    pixels: Annotated[str, "Pixels"]
    greys: Greys = 2
    noise: Noise = 0.2
    smoothness: Smoothness = 1.2
    seed: Seed = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            _ = self.brightness
        except ValueError:
            raise InputError("pixels must hold a byte for each pixel, in base 64") from None

    @classmethod
    def from_array(cls, brightness: ArrayLike, **fields: Any) -> "Picture":
        """From rows of numbers, 0 for black and 1 for white.

        >>> Picture.from_array([[0, 1, 1], [0, 0.2, 0.9]]).original.tolist()
        [[0, 1, 1], [0, 0, 1]]
        """
        values = np.asarray(brightness)
        if values.ndim != 2 or values.dtype.kind not in "biuf":
            raise InputError("a picture is rows of numbers, one for each pixel")
        if not 2 <= min(values.shape) <= max(values.shape) <= LONGEST_SIDE:
            raise InputError(
                f"a picture has 2 to {LONGEST_SIDE:,} pixels along each side,"
                f" not {values.shape[1]:,} × {values.shape[0]:,}"
            )
        if not ((values >= 0) & (values <= 1)).all():
            raise InputError("a pixel's brightness runs from 0 for black to 1 for white")
        return cls(values.shape[0], values.shape[1], _encoded(values), **fields)

    @classmethod
    def from_file(cls, path: str | Path, side: int = USUAL_SIDE, **fields: Any) -> "Picture":
        """From an image, shrunk to at most `side` pixels each way and with its contrast spread.

        Unless `greys` is given, a drawing in black and white gets two, and any other image four.
        """
        require_whole("side", side, 2, LONGEST_SIDE)
        values = _read_image(Path(path), side)
        is_drawing = np.mean(np.abs(values - 0.5) > 0.4) > 0.85
        if not is_drawing:
            marks = np.percentile(values, [1, 50, 99]) + np.array([-1e-6, 0, 1e-6])
            values = np.interp(values, marks, [0, 0.5, 1])
        return cls.from_array(values, **{"greys": 2 if is_drawing else 4, **fields})

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows * self.columns, self.greys, self.columns

    @cached_property
    def brightness(self) -> Floats:
        data = np.frombuffer(base64.b64decode(self.pixels, validate=True), np.uint8)
        return np.asarray(data.reshape(self.rows, self.columns) / 255)

    @cached_property
    def original(self) -> Ints:
        """The grey of each pixel, from 0 for black."""
        return np.rint(self.brightness * (self.greys - 1)).astype(np.int64)

    @cached_property
    def noisy(self) -> Ints:
        """With one seed, more noise only adds to the pixels that are hit."""
        random, size = np.random.default_rng(self.seed), self.original.shape
        is_hit = random.random(size) < self.noise
        return (self.original + is_hit * random.integers(1, self.greys, size)) % self.greys

    @property
    def errors_before(self) -> int:
        """The pixels that the noise has changed."""
        return int(np.count_nonzero(self.noisy != self.original))

    def errors(self, beliefs: Floats) -> int:
        """The pixels whose likeliest grey is not the original's."""
        return int(np.count_nonzero(self.guess(beliefs) != self.original.ravel()))

    def expected(self, beliefs: Floats) -> Floats:
        """The mean brightness of each pixel under its belief, row after row."""
        return np.asarray(np.einsum("ij,j", beliefs.reshape(-1, self.greys), self._levels))

    @property
    def _levels(self) -> Floats:
        return np.linspace(0, 1, self.greys)

    def painted(self, stroke: ArrayLike, radius: float, grey: int) -> str:
        """The field `pixels` after a round brush has gone through these points (x, y)."""
        values, points = self.brightness.copy(), np.asarray(stroke, float).reshape(-1, 2)
        down, across = np.ogrid[: self.rows, : self.columns]
        for start, stop in zip(points, np.vstack([points[1:], points[-1:]]), strict=True):
            (dx, dy), x, y = stop - start, across - start[0], down - start[1]
            along = ((x * dx + y * dy) / max(dx * dx + dy * dy, 1e-9)).clip(0, 1)
            values[(x - along * dx) ** 2 + (y - along * dy) ** 2 <= radius**2] = self._levels[grey]
        return _encoded(values)

    def _wire(self, graph: FactorGraph) -> None:
        graph.extend(spins.grid(self.rows, self.columns, h=1, model="potts", states=self.greys))

    def _fill(self, graph: FactorGraph) -> None:
        """Only the tables that change are set, which halves the time that a slider waits."""
        count, before = self.rows * self.columns, graph.application
        bonds = 2 * count - self.rows - self.columns
        changed = {field for field, value in asdict(self).items() if before.get(field) != value}
        if "smoothness" in changed:
            graph.set_tables(np.arange(bonds), tables.potts(self.smoothness, self.greys))
        if changed - {"smoothness"}:
            each = np.where(np.eye(self.greys), 1 - self.noise, self.noise / (self.greys - 1))
            graph.set_tables(bonds + np.arange(count), each[self.noisy.ravel()])


@checked
def picture(
    size: Side = USUAL_SIDE,
    *,
    greys: Greys = 2,
    noise: Noise = 0.2,
    smoothness: Smoothness = 1.2,
    seed: Seed = 0,
) -> FactorGraph:
    """A cat before the moon, with noise. For a picture of your own, see `Picture`."""
    return Picture(size, size, _encoded(_cat(size)), greys, noise, smoothness, seed).build()


def _encoded(brightness: Floats) -> str:
    return base64.b64encode(np.rint(brightness * 255.0).astype(np.uint8).tobytes()).decode()


def _read_image(path: Path, side: int) -> Floats:
    from PIL import Image, ImageOps

    limit = f"an image may have {MOST_FILE_PIXELS:,} pixels at most"
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, "r", _IMAGE_FORMATS) as image,
        ):
            if image.width * image.height > MOST_FILE_PIXELS:
                raise InputError(f"{limit}, and this has {image.width:,} × {image.height:,}", path)
            image.draft("L", (2 * side, 2 * side))
            upright = ImageOps.exif_transpose(image) or image
            if upright.mode.startswith(("I", "F")):  # more than 8 bits
                deep = np.nan_to_num(np.asarray(upright, np.float32)).clip(0)
                upright = Image.fromarray((255 * (deep / (deep.max() or 1))).astype(np.uint8))
            paper, ink = Image.new("L", upright.size, 255), upright.convert("LA")
            paper.paste(ink.getchannel("L"), mask=ink.getchannel("A"))
    except Image.DecompressionBombError:
        raise InputError(f"{limit}, and this has far more", path) from None
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "this is not an image that can be read"
        raise InputError(cause, path) from None
    paper.thumbnail((side, side))
    if min(paper.size) < 2:
        raise InputError("this image is too thin: it would be a single line of pixels", path)
    return np.asarray(np.asarray(paper) / 255)


def _cat(size: int) -> Floats:
    """The built-in picture, drawn on the unit square."""
    y, x = (np.mgrid[:size, :size] + 0.5) / size

    def oval(cx: float, cy: float, across: float, down: float = 0) -> Any:
        return ((x - cx) / across) ** 2 + ((y - cy) / (down or across)) ** 2 < 1

    def peak(cx: float, top: float, height: float, slope: float, lean: float = 0) -> Any:
        return (np.abs(x - cx - lean * (y - top)) < slope * (y - top)) & (y < top + height)

    def star(cx: float, cy: float, radius: float) -> Any:
        return np.sqrt(np.abs(x - cx)) + np.sqrt(np.abs(y - cy)) < np.sqrt(radius)

    values = np.full((size, size), 1 / 3)
    values[oval(0.5, 0.48, 0.41)] = 1
    values[oval(0.25, 0.38, 0.07) | oval(0.72, 0.27, 0.06) | oval(0.22, 0.58, 0.04)] = 2 / 3
    values[star(0.1, 0.11, 0.1) | star(0.9, 0.09, 0.075) | star(0.93, 0.76, 0.06)] = 1
    values[y > 0.91] = 2 / 3
    head = oval(0.46, 0.35, 0.11, 0.09)
    ears = peak(0.365, 0.19, 0.15, 0.4, 0.3) | peak(0.555, 0.19, 0.15, 0.4, -0.3)
    body = oval(0.46, 0.54, 0.09, 0.16) | oval(0.48, 0.68, 0.15, 0.15)
    curl = oval(0.61, 0.63, 0.135, 0.14) & ~oval(0.61, 0.63, 0.095, 0.1) & (y > 0.63)
    tip = oval(0.78, 0.63, 0.075, 0.12) & ~oval(0.78, 0.63, 0.035, 0.08) & (y <= 0.63) & (x < 0.78)
    wall = (y > 0.8) & (y <= 0.91)
    values[head | ears | body | curl | tip | oval(0.78, 0.53, 0.02) | wall] = 0
    values[oval(0.415, 0.345, 0.024, 0.02) | oval(0.505, 0.345, 0.024, 0.02)] = 1
    return values
