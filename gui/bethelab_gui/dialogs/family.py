"""New from family: pick a builder, set its parameters, and see the model before taking it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from bethelab import FactorGraph, InputError
from bethelab.families import FAMILIES
from bethelab.families.parameters import Parameter, Value
from bethelab.layout import ensure_positions
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Job, Task
from bethelab_gui.base.theme import theme
from bethelab_gui.canvas.geometry import Geometry
from bethelab_gui.canvas.looks import geometry_of
from bethelab_gui.canvas.thumbnail import thumbnail
from bethelab_gui.document import recipes
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.widgets.basics import button, column, label, row, set_role
from bethelab_gui.widgets.number_box import NumberBox

_Field = QComboBox | QSpinBox | QDoubleSpinBox | QLineEdit
_PREVIEW = 400, 340


class FamilyDialog(QDialog):
    def __init__(self, window: QWidget, files: FileActions) -> None:
        super().__init__(window)
        self.setWindowTitle("New from family")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._files, self._job = files, Job(files.jobs)
        self._graph: FactorGraph | None = None
        self._create_when_built = False
        self.fields: dict[str, _Field] = {}
        self.families = QListWidget()
        self.families.setAccessibleName("Family")
        self.families.addItems([family.title for family in FAMILIES])
        self.families.setFixedWidth(self.families.sizeHintForColumn(0) + 24)
        self._summary, self.status = label(role="muted", wrap=True), label(wrap=True)
        self._summary.setFixedWidth(theme().px(290))
        self._form = QFormLayout()
        self._preview = label()
        self._preview.setFixedSize(*_PREVIEW)
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.create_button = button("Create", self._create)
        self.create_button.setDefault(True)
        body = row(
            self.families,
            column(self._summary, self._form, None, spacing=12),
            self._preview,
            spacing=14,
        )
        footer = row(self.status, button("Cancel", self.reject), self.create_button)
        footer.setStretch(0, 1)
        self.setLayout(column(body, footer, spacing=12, margin=14))
        self.finished.connect(self._stop)
        self.families.currentRowChanged.connect(self._choose)
        self.families.setCurrentRow([family.name for family in FAMILIES].index("grid"))

    def _choose(self, index: int) -> None:
        self._summary.setText(FAMILIES[index].summary)
        while self._form.rowCount():
            self._form.removeRow(0)
        self.fields = {each.name: self._field(each) for each in FAMILIES[index].parameters}
        for parameter in FAMILIES[index].parameters:
            self.fields[parameter.name].setAccessibleName(parameter.label)
            self._form.addRow(parameter.label, self.fields[parameter.name])
        self._build()

    def _field(self, parameter: Parameter) -> _Field:
        if parameter.choices:
            choices = QComboBox()
            for value in parameter.choices:
                choices.addItem(value.replace("-", " ").capitalize(), value)
            choices.setCurrentIndex(choices.findData(parameter.default))
            choices.currentTextChanged.connect(self._build)
            return choices
        if parameter.minimum is None or parameter.maximum is None:
            line = QLineEdit(str(parameter.default))
            line.textChanged.connect(self._build)
            return line
        box: QSpinBox | QDoubleSpinBox
        if parameter.type is int:
            box = QSpinBox(minimum=int(parameter.minimum), maximum=int(parameter.maximum))
        else:
            box = NumberBox(parameter.minimum, parameter.maximum)
        box.setProperty("value", parameter.default)
        box.valueChanged.connect(self._build)
        return box

    def _build(self) -> None:
        values = {name: _value_of(field) for name, field in self.fields.items()}
        if "states" in values:
            self._form.setRowVisible(self.fields["states"], is_potts := values["model"] == "potts")
            if not is_potts:
                del values["states"]
        build = partial(recipes.make, FAMILIES[self.families.currentRow()].name, **values)
        self._graph = None
        self._show_status("Building…", "muted")
        self._job.start(partial(_built, build), self._show, self._refuse)

    def _show(self, built: tuple[FactorGraph, Geometry]) -> None:
        graph = self._graph = built[0]
        image: QImage = thumbnail(*built, *_PREVIEW, self.devicePixelRatioF())
        self._preview.setPixmap(QPixmap.fromImage(image))
        variables = text.counted(graph.variable_count, "variable")
        self._show_status(f"{variables}, {text.counted(graph.factor_count, 'factor')}", "muted")
        if self._create_when_built:
            self._create()

    def _refuse(self, error: Exception) -> None:
        self._create_when_built = False
        self._preview.clear()
        self._show_status(
            text.sentence(str(error)) if isinstance(error, InputError) else repr(error), "bad"
        )

    def _show_status(self, words: str, role: str) -> None:
        self.status.setText(words)
        set_role(self.status, role)
        self.create_button.setEnabled(role != "bad")

    def _create(self) -> None:
        if self._graph is None:
            self._create_when_built = True
        else:
            self._files.show_model(self._graph, FAMILIES[self.families.currentRow()].title)
            self._files.announce_application()
            self.accept()

    def _stop(self) -> None:
        self._job.drop()


def _value_of(field: _Field) -> Value:
    if isinstance(field, QComboBox):
        return str(field.currentData())
    return field.text() if isinstance(field, QLineEdit) else field.value()


def _built(build: "partial[FactorGraph]", task: Task) -> tuple[FactorGraph, Geometry]:
    graph = ensure_positions(build(), progress=task)
    return graph, geometry_of(graph)
