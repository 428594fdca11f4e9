"""Colours and sizes, shared by all windows."""

from dataclasses import dataclass, replace
from functools import cache

from PySide6.QtCore import QObject, QSettings, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

from bethelab.run.methods import STEPPED

_TEXT_PIXELS = 13
_SMALLEST_PRESENTED = 24
PRESENTING_SCALE = _SMALLEST_PRESENTED / _TEXT_PIXELS


@dataclass(frozen=True)
class Theme:
    """A set of colours. The eight `states`, blue and orange first, suit colour blindness."""

    name: str
    canvas: str
    panel: str
    raised: str
    border: str
    text: str
    muted: str
    edge: str
    factor: str
    attractive: str
    repulsive: str
    undecided: str  # a belief that favours no state
    neutral: str
    accent: str
    on_accent: str
    lit: str
    good: str
    warning: str
    bad: str
    magenta: str
    olive: str
    brown: str
    states: tuple[str, ...]
    further_states: tuple[str, ...]
    scale: float = 1.0

    def px(self, size: float) -> int:
        """A size in pixels, enlarged when presenting."""
        return round(size * self.scale)

    @property
    def presenting(self) -> bool:
        return self.scale > 1

    def legible(self, pixels: float) -> int:
        """A text size, raised if need be to what the back of a room can read."""
        return max(round(pixels), self.px(_TEXT_PIXELS) if self.presenting else 1)

    def font(self, size: float = _TEXT_PIXELS, *, bold: bool = False) -> QFont:
        font = QFont(QApplication.font())
        font.setPixelSize(self.legible(self.px(size)))
        font.setBold(bold)
        return font

    def state(self, index: int) -> QColor:
        """After the chosen ones, hues a golden angle apart, in three lightnesses by turns."""
        chosen = self.states + self.further_states
        if index < len(chosen):
            return QColor(chosen[index])
        turn = index - len(chosen)
        return QColor.fromHslF((0.382 * turn) % 1, 0.7, (0.45, 0.74, 0.3)[turn % 3])

    def method(self, name: str) -> tuple[str, Qt.PenStyle]:
        """The colour and the dash that a method has everywhere: never blue or orange."""
        line = Qt.PenStyle
        known = {
            "bp": (self.accent, line.SolidLine),
            "exact": (self.text, line.DashLine),
            "mean-field": (self.bad, line.DashDotLine),
            "kikuchi": (self.good, line.DotLine),
            "bounds": (self.muted, line.DashDotDotLine),
            "bethe-minimum": (self.magenta, line.DashLine),
            "trw": (self.brown, line.DashDotDotLine),
            "gibbs": (self.olive, line.SolidLine),
            "estimate": (self.olive, line.DashLine),  # it stands in for the exact line
            "surveys": (self.magenta, line.SolidLine),
        }
        return known[name]


LIGHT = Theme(
    name="light",
    canvas="#fbfbfd",
    panel="#f1f2f6",
    raised="#ffffff",
    border="#d5d8e2",
    text="#1b1e28",
    muted="#5d6475",
    edge="#a3aabb",
    factor="#394052",
    attractive="#4b5163",
    repulsive="#c9245a",
    undecided="#ebebe8",
    neutral="#eeeeea",
    accent="#6337e0",
    on_accent="#ffffff",
    lit="#00a383",
    good="#0a7d5f",
    warning="#756c00",
    bad="#c22a4b",
    magenta="#b5229c",
    olive="#477a12",
    brown="#7a4a2b",
    states=("#1f78d1", "#f28e1c", "#009e73", "#cc79a7", "#56b4e9", "#b34700", "#e3dc6a", "#454b59"),
    further_states=(
        "#8442c4",
        "#8fc31f",
        "#8a1c4b",
        "#8fe0cf",
        "#8c7a45",
        "#1b2a80",
        "#f9b9ac",
        "#a2a6b0",
    ),
)
DARK = Theme(
    name="dark",
    canvas="#14161d",
    panel="#1c1f29",
    raised="#272b38",
    border="#373c4d",
    text="#e9ebf2",
    muted="#a0a7ba",
    edge="#6c7590",
    factor="#b9c0d4",
    attractive="#a9b0c4",
    repulsive="#ff5f8a",
    undecided="#3a3e4a",
    neutral="#d9d9d6",
    accent="#ab94ff",
    on_accent="#17102e",
    lit="#2fdcb4",
    good="#45d1a5",
    warning="#e3da72",
    bad="#ff7d97",
    magenta="#f58ae2",
    olive="#9bd45c",
    brown="#cfa98c",
    states=("#3d97f2", "#f79a2e", "#19b98d", "#dd8bb9", "#8fd3fa", "#d9641c", "#f0e442", "#636a7a"),
    further_states=(
        "#9d5ce0",
        "#7db51c",
        "#b82e68",
        "#b5f5cf",
        "#9c8850",
        "#3a4fd0",
        "#f9c4b4",
        "#e8eaf0",
    ),
)


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def mixed(first: str | QColor, second: str | QColor, share: float) -> QColor:
    """`first`, with this share of `second`."""
    one, other = QColor(first), QColor(second)
    return QColor(
        round(one.red() + (other.red() - one.red()) * share),
        round(one.green() + (other.green() - one.green()) * share),
        round(one.blue() + (other.blue() - one.blue()) * share),
    )


class Appearance(QObject):
    """The theme in use, which it applies to the whole application."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        saved = QSettings().value("theme", "dark" if system_is_dark else "light")
        QApplication.setStyle("Fusion")
        self._use(DARK if saved == "dark" else LIGHT)

    def set_dark(self, dark: bool) -> None:
        self._use(replace(DARK if dark else LIGHT, scale=self.theme.scale))
        QSettings().setValue("theme", self.theme.name)

    def set_scale(self, scale: float) -> None:
        self._use(replace(self.theme, scale=scale))

    def _use(self, theme: Theme) -> None:
        self.theme = theme
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.setStyleSheet("")  # replacing one sheet by another is several times slower
        application.setPalette(_palette(theme))
        application.setFont(theme.font())
        application.setStyleSheet(_style_sheet(theme))
        self.changed.emit()


@cache
def appearance() -> Appearance:
    return Appearance()


def theme() -> Theme:
    return appearance().theme


def _palette(theme: Theme) -> QPalette:
    window = theme.canvas if theme.presenting else theme.panel  # the stage is one sheet
    palette, role = QPalette(QColor(theme.raised), QColor(window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in {
        theme.text: texts,
        theme.raised: (role.Base, role.ToolTipBase),
        theme.panel: (role.AlternateBase,),
        theme.muted: (role.PlaceholderText,),
        theme.accent: (role.Highlight, role.Link, role.Accent),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(role.HighlightedText, QColor(theme.on_accent))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, mixed(theme.muted, theme.panel, 0.45))
    return palette


def _style_sheet(t: Theme) -> str:
    tint = mixed(t.raised, t.accent, 0.18).name()
    outline = mixed(t.border, t.edge, 0.6).name()  # a button shows on a card of its own colour too
    knob, number = t.px(7), t.px(16) if t.presenting else 19
    methods = " ".join(
        f'QLabel[role="{name}"] {{ font-size: {number}px; color: {t.method(name)[0]}; }}'
        for name in STEPPED
    )
    return f"""
        QWidget {{ font-size: {t.px(_TEXT_PIXELS)}px; }}
        QMenuBar {{ background: {t.panel}; }}
        QMenuBar::item:selected {{ background: {tint}; border-radius: 4px; }}
        QToolTip {{ background: {t.raised}; color: {t.text}; border: 1px solid {t.border};
                    padding: 4px; }}
        #toolbar {{ border-bottom: 1px solid {t.border}; }}
        #transport {{ border-top: 1px solid {t.border}; }}
        QSplitter::handle {{ background: {t.border}; }}
        QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 4px; }}
        QToolButton:hover, QToolButton:checked {{ background: {tint}; }}
        QToolButton:focus, QPushButton:focus {{ border-color: {t.accent}; }}
        QFileDialog QToolButton:enabled {{ background: {t.neutral}; }}
        QToolButton::menu-indicator {{ image: none; }}
        #play {{ background: {t.accent}; border-radius: {t.px(17)}px; }}
        #play:hover {{ background: {mixed(t.accent, t.text, 0.2).name()}; }}
        QPushButton {{ background: {t.raised}; border: 1px solid {outline}; border-radius: 6px;
                       padding: 4px 10px; }}
        QPushButton:hover, QPushButton:checked {{ background: {tint}; border-color: {t.accent}; }}
        QPushButton:default {{ background: {t.accent}; color: {t.on_accent}; }}
        QPushButton:disabled {{ background: {t.panel};
                                color: {mixed(t.muted, t.panel, 0.45).name()}; }}
        QCheckBox::indicator:unchecked {{
            background: {t.raised}; border: 1px solid {t.muted}; border-radius: 2px; }}
        QSlider {{ min-height: {2 * knob + 4}px; }}
        QSlider::groove:horizontal {{ height: 4px; background: {t.border}; border-radius: 2px; }}
        QSlider::sub-page:horizontal {{ background: {t.accent}; border-radius: 2px; }}
        QSlider::handle:horizontal {{ width: {2 * knob - 4}px; margin: {2 - knob}px 0;
            background: {t.raised}; border: 2px solid {t.accent}; border-radius: {knob}px; }}
        QSlider::handle:horizontal:focus {{ background: {t.accent}; }}
        QSlider::handle:horizontal:disabled {{ border-color: {t.border}; }}
        QProgressBar {{ background: {t.border}; border: none; border-radius: 3px;
                        max-height: 6px; }}
        QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
        QScrollArea, QTabWidget::pane {{ border: none; }}
        QScrollBar {{ background: transparent; width: 10px; height: 10px; }}
        QScrollBar::handle {{ background: {t.edge}; border-radius: 3px; margin: 2px;
                              min-height: 24px; min-width: 24px; }}
        QScrollBar::handle:vertical {{ min-width: 0; }}
        QScrollBar::handle:horizontal {{ min-height: 0; }}
        QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
        QScrollBar::add-page, QScrollBar::sub-page {{ background: transparent; }}
        QTabBar::tab {{ padding: 6px 10px; color: {t.muted};
                        border-bottom: 2px solid transparent; }}
        QTabBar::tab:selected {{ color: {t.text}; border-color: {t.accent}; }}
        QTableView, QListView, QTreeView {{ border: 1px solid {t.border}; border-radius: 4px;
            gridline-color: {t.border}; selection-background-color: {tint};
            selection-color: {t.text}; outline: none; }}
        QTableView:focus, QListView:focus {{ border-color: {t.accent}; }}
        QHeaderView {{ background: {t.panel}; }}
        QHeaderView::section, QTableCornerButton::section {{ background: {t.panel};
            color: {t.muted}; border: none; padding: 3px 6px; }}
        QLabel[role="muted"] {{ color: {t.muted}; }}
        QLabel[role="title"] {{ font-size: {t.px(15)}px; font-weight: bold; }}
        QLabel[role="number"] {{ font-size: {number}px; }}
        {methods}
        QLabel[role="good"] {{ color: {t.good}; }}
        QLabel[role="warning"] {{ color: {t.warning}; }}
        QLabel[role="bad"] {{ color: {t.bad}; }}
        #badge {{ border: 1px solid {t.edge}; border-radius: {t.px(11)}px; padding: 0 12px;
                  min-height: {t.px(22)}px; max-height: {t.px(22)}px; font-weight: bold; }}
        #badge[role="good"] {{ border-color: {t.good}; }}
        #badge[role="warning"] {{ border-color: {t.warning}; }}
        #card {{ background: {t.raised}; border: 1px solid {t.border}; border-radius: 8px; }}
        #card[role="bad"] {{ border: 2px solid {t.bad}; }}
    """
