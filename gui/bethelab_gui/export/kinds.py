"""What can be exported. The menu and the command line both read this list."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from bethelab import InputError

STILLS = {".png": "PNG image", ".svg": "SVG drawing", ".pdf": "PDF"}
FILMS = {".gif": "GIF animation", ".mp4": "MP4 video"}
PAGES = {".html": "Web page"}
HANDOUTS = PAGES | {".pdf": "PDF handout"}
_TABLES = {".csv": "CSV table"}


@dataclass(frozen=True)
class ExportKind:
    """One kind of export. `what` is its name after --what; `formats` names its suffixes."""

    name: str
    caption: str
    what: str
    formats: dict[str, str]


# In the order of the menu. Where --what is not given, the first that takes the suffix serves.
KINDS = {
    kind.name: kind
    for kind in (
        ExportKind("scene", "&What is in front…", "scene", STILLS),
        ExportKind("picture", "&Picture of graph and plot…", "both", STILLS),
        ExportKind("animation", "&Animation…", "both", FILMS | PAGES),
        ExportKind("canvas", "&Graph alone…", "canvas", STILLS | FILMS | PAGES),
        ExportKind("plot", "P&lot alone…", "plot", STILLS | FILMS | PAGES),
        ExportKind("analysis", "Plots of the a&nalysis…", "analysis", STILLS),
        ExportKind("trace", "&Trace as CSV…", "trace", _TABLES),
        ExportKind("marginals", "Ma&rginals as CSV…", "marginals", _TABLES),
        ExportKind(
            "tikz", "Graph as Tik&Z…", "tikz", {".tex": "TikZ picture", ".tikz": "TikZ picture"}
        ),
        ExportKind("formula", "Worked &formula…", "formula", STILLS | {".tex": "LaTeX"}),
        ExportKind("script", "Python &script…", "script", {".py": "Python script"}),
    )
}
WHATS = list(dict.fromkeys(kind.what for kind in KINDS.values()))
VIEW_WHATS = "scene", "analysis", "canvas"
"""Those that show what a view draws."""

SUFFIXES = list(dict.fromkeys(suffix for kind in KINDS.values() for suffix in kind.formats))


def kind_for(path: Path, what: str | None = None) -> ExportKind:
    """The kind that writes `what` under this name, if it can be written here."""
    suffix = path.suffix.lower()
    offered = [kind for kind in KINDS.values() if what in (None, kind.what)]
    chosen = next((kind for kind in offered if suffix in kind.formats), None)
    if chosen is None:
        suffixes = ", ".join(dict.fromkeys(each for kind in offered for each in kind.formats))
        purpose = f"for “{what}” " if what else ""
        raise InputError(f"{purpose}the name must end in {suffixes}", path)
    if suffix == ".mp4" and find_spec("av") is None:
        cure = 'run pip install ".[video]" in the folder of Bethe Lab, or export a GIF'
        raise InputError(f"MP4 needs the extra “video”: {cure}", path)
    return chosen
