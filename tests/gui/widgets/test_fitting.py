from PySide6.QtGui import QFontMetrics

from bethelab_gui.widgets.fitting import Fitted, roundings


def test_a_number_is_rounded_and_never_cut():
    assert list(roundings("ε = 0.429496"))[1:] == [
        "ε = 0.42950",
        "ε = 0.4295",
        "ε = 0.429",
        "ε = 0.43",
        "ε = 0.43",
    ]


def test_rounding_keeps_small_numbers_exponents_and_doubtful_halves():
    assert list(roundings("0.00231"))[-1] == "0.0023"
    assert list(roundings("−1.2346e12"))[-1] == "−1.2e12"
    assert "3.12" not in roundings("3.125") and "3.13" not in roundings("3.125")


def test_a_label_fits_at_any_width(qapp):
    label = Fitted("−7.961775912", "number")
    label.ensurePolished()
    for width in (300, 80, 40, 15):
        label.resize(width, 30)
        words, font = label.shown()
        assert QFontMetrics(font).horizontalAdvance(words) <= width
        assert words in roundings(label.text())
    assert words == "−8.0"
