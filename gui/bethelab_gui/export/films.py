"""GIF and MP4, written a picture at a time, so that a long film takes no more memory."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from bethelab_gui.export.picture import Pixels
from bethelab_gui.export.replay import RATE

Film = Iterable[tuple[Pixels, int]]
"""Pictures, each with the number of ticks for which it stays."""

_CLEAR = 255
_EXACT_COLOURS, _FLEETING_COLOURS = 40, 60


def write_gif(film: Film, file: BinaryIO) -> None:
    """Each picture holds only the pixels that have changed, in a palette of its own.

    One that stays for a single tick has few colours, which keeps the file small. The next one
    that stays longer mends what was rough in it.
    """
    shown, rough = None, np.zeros((), bool)
    for pixels, ticks in film:
        colours = pixels.view(np.uint32)[..., 0]
        changed = np.ones(colours.shape, bool) if shown is None else colours != shown
        if ticks > 1:
            changed |= rough
        if not changed.any():
            changed[0, 0] = True
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        indices = np.full(colours.shape, _CLEAR, np.uint8)
        most = _CLEAR if ticks > 1 else _FLEETING_COLOURS
        indices[changed], palette = _quantised(colours[changed], most)
        rough = np.where(changed, indices >= _EXACT_COLOURS, rough) & (ticks == 1)
        patch = Image.fromarray(indices[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        patch.putpalette(palette)
        if shown is None:
            file.writelines(GifImagePlugin.getheader(patch.copy(), info={"loop": 0})[0])
        options = {"transparency": _CLEAR, "disposal": 1, "include_color_table": True}
        corner = int(columns[0]), int(rows[0])
        file.writelines(
            GifImagePlugin.getdata(patch, corner, duration=ticks * 1000 // RATE, **options)
        )
        shown = colours
    file.write(b";")


def _quantised(colours: NDArray[np.uint32], most: int) -> tuple[NDArray[np.uint8], bytes]:
    """The commonest colours stay exact, or all that moves would leave a faint trail."""
    distinct, which, counts = np.unique(colours, return_inverse=True, return_counts=True)
    triples = distinct.view(np.uint8).reshape(-1, 4)[:, :3]
    common, rare = np.split(np.argsort(-counts, kind="stable"), [_EXACT_COLOURS])
    index, palette = np.empty(len(distinct), np.uint8), triples[common].tobytes()
    index[common] = np.arange(len(common))
    if len(rare):
        # Median cut is nearer on average, but would give a legend's small swatch a wrong hue.
        method = Image.Quantize.MAXCOVERAGE if most == _CLEAR else Image.Quantize.MEDIANCUT
        reduced = Image.fromarray(triples[None, rare]).quantize(most - _EXACT_COLOURS, method)
        index[rare] = np.asarray(reduced)[0] + _EXACT_COLOURS
        palette += bytes(reduced.getpalette() or ())
    return index[which], palette.ljust(3 * 256, b"\0")


def write_mp4(film: Film, file: BinaryIO) -> None:
    """H.264 with the colour layout that every player and slide program takes."""
    import av

    with av.open(file, "w", format="mp4") as container:
        options = {"crf": "18", "preset": "veryfast", "tune": "animation"}
        stream = container.add_stream("libx264", RATE, options=options)
        context, count = stream.codec_context, 0
        context.pix_fmt = "yuv420p"
        context.colorspace = context.color_primaries = context.color_trc = 1  # BT.709
        for pixels, ticks in film:
            height, width = (side - side % 2 for side in pixels.shape[:2])
            if count == 0:
                context.height, context.width = height, width
            even = np.ascontiguousarray(pixels[:height, :width])
            frame = av.VideoFrame.from_ndarray(even, "rgba")
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
            for _ in range(ticks):
                frame.pts, count = count, count + 1
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
