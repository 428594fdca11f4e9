"""The view of how often finite codes fail, against the noise."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from bethelab import InputError, codes
from bethelab.arrays import Floats
from bethelab.codes.channels import CHANNELS, ERASURES, Channel
from bethelab.run.methods import BP, EXACT
from bethelab_gui.analyses.codes.controls import DegreeBoxes, channel_choice
from bethelab_gui.analyses.codes.exit_plot import mark_thresholds
from bethelab_gui.analyses.view import AnalysisView
from bethelab_gui.base import text
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.theme import faded, mixed, theme
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.plots.label_placement import LabelPlacer, along
from bethelab_gui.plots.labels import LINE
from bethelab_gui.plots.plot import Plot, line_pen
from bethelab_gui.widgets.basics import STRETCH, button, choice, column, entry, holder, label, row
from bethelab_gui.workspace import Workspace

if TYPE_CHECKING:
    from bethelab.codes.chart import Thresholds
    from bethelab.sweeps.points import Row

_WORDS = (200, 1000, 10_000)
_RATES = {"word_rate": "word error rate", "bit_rate": "bit error rate"}
_SYMBOLS = ("o", "s", "d", "t1", "star", "p")


@dataclass(frozen=True)
class Experiment:
    """The codes to test, and how."""

    ensemble: codes.Ensemble
    channel: Channel
    lengths: tuple[int, ...]
    words: int
    decoder: str


@dataclass(frozen=True)
class Results:
    """An experiment, and the rows that have arrived so far."""

    experiment: Experiment
    thresholds: "Thresholds"
    noises: list[float]
    rows: "tuple[Row, ...]" = ()

    @property
    def total(self) -> int:
        return len(self.noises) * len(self.experiment.lengths)


class View(AnalysisView):
    summary = (
        "Words sent through one random code of each length. The longer the code, the more sharply"
        " its errors set in at the threshold."
    )
    activity = "Sending words"
    follows_model = False

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.results: Results | None = None
        self.degrees, self.channel = DegreeBoxes(self.refresh), channel_choice(self._choose_channel)
        self.decoder = choice("Decoder", ("BP", "MAP"), lambda _: self.refresh())
        self.lengths = entry("The lengths of the codes", "100, 400, 1600", self.refresh)
        self.words = choice("Words", (f"{n:,} words" for n in _WORDS), lambda _: self.refresh())
        self.words.setCurrentIndex(1)
        self.scheduler = entry("To run on a Dask cluster, give tcp://HOST:PORT", "", self.run)
        self.scheduler.setPlaceholderText("this computer")
        self.run_button = button("Run", self.run, "Start again")
        self.rate = choice("Rate", map(text.sentence, _RATES.values()), lambda _: self.redraw())
        for box in (self.lengths, self.scheduler):
            box.setMaximumWidth(180)
        sizes = row(label("Lengths"), self.lengths, self.words)
        where = row(label("on"), self.scheduler, self.run_button)
        how = holder(row(sizes, where, STRETCH, spacing=16))
        what = row(self.channel, self.decoder, self.degrees)
        what.setStretch(2, 1)
        self.controls.addLayout(column(what, how))
        self.plot, self.status = (
            Plot("Error rate against noise", log_y=True),
            label(role="muted", wrap=True),
        )
        footer = row(self.status, self.rate)
        footer.setStretch(0, 1)
        self.body.addWidget(self.plot, 1)
        self.body.addLayout(footer)
        self.extras += [how, self.decoder, self.rate]
        self.plot.pointed.connect(self._point)
        for key, control in (
            ("channel", self.channel),
            ("bits", self.degrees.bits),
            ("checks", self.degrees.checks),
            ("decoder", self.decoder),
            ("lengths", self.lengths),
        ):
            self.bind(key, control, self.refresh)
        self.bind("words", self.words, self.refresh, [str(count) for count in _WORDS])
        self.bind("rate", self.rate, self.redraw)

    def run(self) -> None:
        self.results = None
        self.refresh()

    def recompute(self) -> None:
        erasures = CHANNELS[self.channel.currentIndex()] is ERASURES
        self.decoder.setEnabled(erasures or self.decoder.currentIndex() > 0)
        try:
            experiment = self._experiment()
        except InputError as error:
            self.show_message(str(error))
            return
        known = self.results
        if known and known.experiment == experiment and len(known.rows) == known.total:
            self.recall(self._draw, known)
        else:
            self.results = None
            scheduler = self.scheduler.text().strip() or None
            self.compute(partial(self._measure, experiment, scheduler), self._draw)

    def _choose_channel(self) -> None:
        """Only erasures can be decoded optimally, and they take far less time."""
        erasures = CHANNELS[self.channel.currentIndex()] is ERASURES
        self.decoder.setCurrentIndex(0)
        self.words.setCurrentIndex(int(erasures))
        self.refresh()

    def _experiment(self) -> Experiment:
        channel, ensemble = CHANNELS[self.channel.currentIndex()], self.degrees.ensemble()
        typed = self.lengths.text().replace(",", " ").split()
        if not (0 < len(typed) <= len(_SYMBOLS) and all(map(str.isdecimal, typed))):
            raise InputError(f"give up to {len(_SYMBOLS)} lengths, as in 100, 400, 1600")
        lengths = tuple(sorted({ensemble.length_near(int(each)) for each in typed}))
        words, decoder = _WORDS[self.words.currentIndex()], self.decoder.currentText().lower()
        return Experiment(ensemble, channel, lengths, words, decoder)

    def _measure(self, experiment: Experiment, scheduler: str | None, task: Task) -> Results:
        chart = codes.exit_chart(experiment.ensemble, experiment.channel, progress=task.check)
        results = Results(experiment, chart.thresholds, chart.noises_to_try())

        def arrived(new: "Row") -> None:
            nonlocal results
            results = replace(results, rows=(*results.rows, new))
            interim.offer(results)

        interim = self.interim(task, self._draw)
        interim.offer(results)
        codes.error_rates(
            **vars(experiment),
            noises=results.noises,
            on_row=arrived,
            scheduler=scheduler,
            progress=interim,
        )
        return results

    def cancelled(self) -> None:
        """The points so far stay."""
        if self.has_answer:
            self.redraw()
        else:
            super().cancelled()

    @property
    def _rate(self) -> str:
        return list(_RATES)[self.rate.currentIndex()]

    def _draw(self, results: Results) -> None:
        self.results, plot, experiment = results, self.plot, results.experiment
        channel, rate = experiment.channel, self._rate
        plot.clear()
        plot.set_titles(f"{channel.noise_name} {channel.symbol}", _RATES[rate])
        least = min([0.4 / experiment.words, *(r[rate] / 2 for r in results.rows if r[rate])])
        step = results.noises[1] - results.noises[0]
        span = [
            min(results.noises[0] - step / 2, results.thresholds.bp),
            results.noises[-1] + step / 2,
        ]
        headroom = min(0.3, 1.7 * theme().px(LINE) / max(plot.item.vb.height(), 50))
        plot.frame(span, np.log10(least) * np.array([1, -headroom / (1 - headroom)]), room=0)
        mark_thresholds(plot, results.thresholds, results.thresholds)
        curves = []
        for index, length in enumerate(experiment.lengths):
            rows = sorted(
                (r for r in results.rows if r["length"] == length), key=lambda r: r["noise"]
            )
            curves.append(self._draw_length(index, rows, experiment))
        placer = LabelPlacer(plot, curves)
        for index, (noises, rates) in enumerate(curves):
            words = f"n = {experiment.lengths[index]:,}"
            places = along(noises, rates, above=True)
            starts_first = sorted(places, key=lambda place: place[0][0])
            plot.write(words, _shade(experiment, index), *placer.take(f"{words}  ", starts_first))
        self._point(np.nan, np.nan)

    def _draw_length(
        self, index: int, rows: "list[Row]", experiment: Experiment
    ) -> tuple[Floats, Floats]:
        """Returns the points at which some word failed."""
        plot, look, rate, count = self.plot, theme(), self._rate, len(experiment.lengths)
        colour, floor = _shade(experiment, index), plot.y_range[0]
        noises = np.array([each["noise"] for each in rows])
        with np.errstate(divide="ignore"):
            rates, lows, highs = (
                np.log10([each[rate + end] for each in rows]) for end in ("", "_low", "_high")
            )
        seen = np.isfinite(rates)
        plot.curve(line_pen(colour, 2.2), noises, rates)
        for chosen, style in ((seen, Qt.PenStyle.SolidLine), (~seen, Qt.PenStyle.DotLine)):
            ends = np.column_stack([np.maximum(lows, floor), highs, np.full(len(rows), np.nan)])
            bars = np.repeat(noises[chosen], 3), ends[chosen].ravel()
            plot.curve(line_pen(faded(colour, 0.8), 1.3, style), *bars)
        nested = look.px(7 + 4 * (count - 1 - index))
        spots = [
            {"pos": at, "symbol": _SYMBOLS[index], "brush": colour, "size": look.px(8)}
            for at in zip(noises[seen], rates[seen], strict=True)
        ] + [
            {"pos": at, "symbol": "t", "brush": look.canvas, "size": nested}
            for at in zip(noises[~seen], highs[~seen], strict=True)
        ]
        plot.item.addItem(pg.ScatterPlotItem(spots, pen=line_pen(colour, 1)))
        return noises[seen], rates[seen]

    def _point(self, noise: float, height: float) -> None:
        """The numbers of the point under the pointer, or else how far the work is."""
        if (results := self.results) is None:
            return
        rate, done = self._rate, len(results.rows)
        words = "Bars are 95% intervals. At ▽ no word failed."
        if done < results.total:
            words = f"{done} of {results.total} points" + ("…" if self.job.task else ": cancelled.")
        noises = [each["noise"] for each in results.rows]
        levels = np.log10([each[rate] or each[f"{rate}_high"] for each in results.rows])
        if (index := self.plot.nearest(noises, levels, noise, height)) is not None:
            near = results.rows[index]
            value, low, high = (text.short(near[rate + end], 3) for end in ("", "_low", "_high"))
            words = (
                f"n = {near['length']:,}, {results.experiment.channel.symbol} = {near['noise']:g}:"
                f" {value} ({low} to {high}); {text.counted(near['failures'], 'word')} failed"
            )
        self.status.setText(words)


def _shade(experiment: Experiment, index: int) -> QColor:
    """The decoder's colour: pale for the shortest code, and deep for the longest."""
    look, count = theme(), len(experiment.lengths)
    colour = look.method((EXACT if experiment.decoder == "map" else BP).name)[0]
    depth = 2 * index / (count - 1) - 1 if count > 1 else 0
    return mixed(
        colour, look.text if depth > 0 else look.canvas, 0.5 * depth if depth > 0 else -0.3 * depth
    )
