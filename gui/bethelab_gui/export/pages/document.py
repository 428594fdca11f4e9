"""A self-contained web page: its style and scripts are inside it, and it may fetch nothing."""

import base64
import hashlib
from html import escape
from importlib.resources import files

from bethelab_gui.base.theme import theme
from bethelab_gui.export.subject import paper

_COLOURS = "text", "muted", "border", "panel", "accent", "on_accent", "good", "warning", "bad"


def document(title: str, body: str) -> bytes:
    """`title` is plain text, and `body` markup. The colours are the present theme's."""
    folder = files(__package__)
    style, *scripts = (
        (folder / name).read_text("utf-8") for name in ("page.css", "player.js", "questions.js")
    )
    script = "".join(scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    allowed = f"img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    colours = "".join(f"--{name}:{getattr(theme(), name)};" for name in _COLOURS)
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; {allowed}">\n'
        f"<title>{escape(title)}</title>\n"
        f"<style>:root{{color-scheme:{theme().name};--paper:{paper()};{colours}}}\n{style}</style>\n"
        f"</head><body>\n{body}\n<script>{script}</script></body></html>\n"
    ).encode()
