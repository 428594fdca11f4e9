"""The controls of the applications, of which each shows its own."""

from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QWidget

from bethelab.families.applications import Application, Map, Picture, Sudoku, Track
from bethelab.families.applications.pictures import MOST_GREYS
from bethelab.run.methods import BP
from bethelab_gui.analyses.applications.editing import Editing
from bethelab_gui.base.jobs import Job
from bethelab_gui.document import commands, recipes
from bethelab_gui.document.applications import change_application
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, choice, column, entry, holder, row, switch
from bethelab_gui.widgets.dial import Dial
from bethelab_gui.workspace import Workspace

_EXAMPLES = {Picture: "picture", Track: "tracking", Sudoku: "sudoku", Map: "map"}
_BRUSH = 0.03  # its radius, as a share of the longer side
_BRUSHES = {"Black brush": 0.0, "White brush": 1.0, "Grey brush": 0.5}
_COLOURS = range(3, 7)


class Controls(QWidget):
    """They edit the open model, and show what it is set to. `dials` are named by their fields."""

    def __init__(
        self, workspace: Workspace, files: FileActions, editing: Editing, building: Job
    ) -> None:
        super().__init__()
        self._workspace, self._files, self._editing = workspace, files, editing
        self._building, self._sudokus = building, 0
        self._shown: Application | None = None
        self.kind = choice("Application", ("Picture", "Track", "Sudoku", "Map"), self._open)
        self.another = button("Another", self._another)
        self.greys = choice(
            "Greys",
            (f"{count} greys" for count in range(2, MOST_GREYS + 1)),
            lambda index: self._set(greys=index + 2),
        )
        self.brush = choice("The brush that paints the original", _BRUSHES, lambda _: None)
        self.blank = button("Blank", self._blank, "Start from a white picture")
        self.image = button("Image…", files.choose_file, "Open an image, or drop one on the window")
        self.dog = switch("Add the dog", self._add_dog, "A second chain, coupled to the first")
        self.viterbi = switch("Viterbi", self._switch_run, "Max-product: the likeliest whole path")
        self.colours = choice(
            "Colours", (f"{count} colours" for count in _COLOURS), self._choose_colours
        )
        self.clues = entry("The 81 cells, with . for an empty one", entered=self._enter_clues)
        self.dials = {
            "noise": Dial("Noise", 0, 1, 0.005, "The noise of the data"),
            "smoothness": Dial("Smoothness", 0, 3, 0.01, "J, by which neighbours tend to agree"),
            "coupling": Dial("Coupling", 0, 2, 0.01, "How near the dog is expected to stay"),
        }
        for field, dial in self.dials.items():
            dial.changed.connect(lambda value, name=field: editing.change(**{name: value}))
            dial.finished.connect(self._let_go)
        painting = holder(row(self.brush, self.blank, self.image, None))
        top = row(self.kind, self.greys, self.colours, self.dog, self.viterbi, self.clues, None)
        top.setStretchFactor(self.clues, 100)
        top.addWidget(self.another)
        self.setLayout(column(top, *self.dials.values(), painting))
        noise, smoothness, coupling = self.dials.values()
        self._own: dict[type[Application], list[QWidget]] = {
            Picture: [self.greys, painting, noise, smoothness],
            Track: [self.dog, self.viterbi, noise, coupling],
            Sudoku: [self.clues],
            Map: [self.colours],
        }
        workspace.document.replaced.connect(lambda: self.brush.setCurrentIndex(0))
        self.follow(None)

    def follow(self, shown: Application | None) -> None:
        self._shown = shown
        own = self._own[type(shown)] if shown else []
        for widget in {each for listed in self._own.values() for each in listed}:
            widget.setVisible(widget in own)
        self.another.setVisible(shown is not None)
        self.kind.setPlaceholderText("Open an example")
        self.kind.setCurrentIndex(list(_EXAMPLES).index(type(shown)) if shown else -1)
        if isinstance(shown, Picture):
            self.greys.setCurrentIndex(shown.greys - 2)
            self.dials["noise"].set_range(0, 1 - 1 / shown.greys)
        elif isinstance(shown, Track):
            self.dog.setChecked(shown.chains == 2)
            self.viterbi.setChecked(self._workspace.graph.settings.max_product)
            self.dials["noise"].set_range(0.5, 12)
            self.dials["coupling"].setEnabled(shown.chains == 2)
        elif isinstance(shown, Map):
            self.colours.setCurrentIndex(self.colours.findText(f"{shown.colours} colours"))
        elif isinstance(shown, Sudoku):
            self.clues.setText(shown.given)
            self.clues.setCursorPosition(0)
        self.another.setText("New noise" if isinstance(shown, Picture) else "Another")
        widest = max(dial.caption.sizeHint().width() for dial in self.dials.values())
        for field, dial in self.dials.items():
            dial.caption.setMinimumWidth(widest)
            if hasattr(shown, field) and not dial.slider.isSliderDown():
                dial.show_value(getattr(shown, field))

    def paint(self, stroke: list[tuple[float, float]]) -> None:
        if isinstance(picture := self._shown, Picture):
            radius = max(_BRUSH * max(picture.rows, picture.columns), 0.71)
            grey = round(_BRUSHES[self.brush.currentText()] * (picture.greys - 1))
            so_far = replace(picture, **self._editing.fields)
            self._editing.change(pixels=so_far.painted(stroke, radius, grey))

    def _let_go(self) -> None:
        self._editing.finish()
        self.follow(self._shown)  # A number that was refused does not stay.

    def _set(self, **fields: object) -> None:
        self._editing.finish()
        if self._shown and not self._workspace.edit(change_application(**fields)):
            self.follow(self._shown)

    def _open(self, index: int) -> None:
        self._files.open_example(list(_EXAMPLES.values())[index])

    def _another(self) -> None:
        shown = self._shown
        if isinstance(shown, Picture | Track):
            self._set(seed=shown.seed + 1)
        elif isinstance(shown, Map):
            fields = {"countries": shown.countries, "colours": shown.colours}
            self._build("map_colouring", "A map", **fields, seed=shown.seed + 1)
        else:
            self._sudokus += 1
            self._build("sudoku", "A Sudoku", seed=self._sudokus)

    def _build(self, family: str, title: str, **parameters: object) -> None:
        self._building.start(
            lambda _: recipes.make(family, **parameters),
            lambda graph: self._files.show_model(graph, title),
        )

    def _blank(self) -> None:
        if isinstance(picture := self._shown, Picture):
            self._set(pixels=Picture.from_array(np.ones(picture.original.shape)).pixels)

    def _add_dog(self) -> None:
        self._set(chains=1 + self.dog.isChecked())

    def _switch_run(self) -> None:
        self._workspace.edit(commands.set_run(method=BP.name, max_product=self.viterbi.isChecked()))

    def _choose_colours(self, index: int) -> None:
        if isinstance(self._shown, Map):
            self._set(colours=_COLOURS[index], given=self._shown.with_colours(_COLOURS[index]))

    def _enter_clues(self) -> None:
        if isinstance(self._shown, Sudoku):
            self._set(given=self.clues.text())
