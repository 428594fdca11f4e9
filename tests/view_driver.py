"""Gestures on a view's buttons, boxes and plots."""

from PySide6.QtCore import QPointF


def press(lab, button):
    lab.click(button.rect().center(), on=button)


def pick(lab, box, caption):
    box.setCurrentText(caption)
    box.activated.emit(box.currentIndex())
    lab.settle()


def enter(lab, box, words):
    box.setFocus()
    box.selectAll()
    lab.type(words)


def pixel(plot, x, y):
    return plot.view.mapFromScene(plot.item.vb.mapViewToScene(QPointF(x, y)))


def click_at(lab, plot, x, y, **how):
    lab.click(pixel(plot, x, y), on=plot.view.viewport(), **how)


def captions(plot):
    return [caption.toPlainText() for caption in plot.captions]


def shown(widget):
    return float((widget.number.toolTip() or widget.number.text()).replace("−", "-"))


def cell(table, row, column):
    found = table.cell(row, column)
    return float((found.tip or found.words).replace("−", "-"))


def set_options(lab, view, **options):
    """As a scene does: those not given take their defaults."""
    view.set_options({**view.analysis.defaults, **options})
    lab.settle()
    return view
