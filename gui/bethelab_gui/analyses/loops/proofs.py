"""The view of two proofs by induction on a tree: summing out leaves, and tiling by beliefs."""

import math
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QVariantAnimation

from bethelab import InputError
from bethelab.analysis.loops import factorisation as product
from bethelab.analysis.loops.factorisation import Factorisation, Tiling
from bethelab.analysis.loops.summing_out import SummingOut, can_hang, central_variable
from bethelab.bp.snapshot import Snapshot
from bethelab.quantities.naming import factor as factor_named
from bethelab_gui.analyses import Options, examples
from bethelab_gui.analyses.bp_view import BpView
from bethelab_gui.analyses.distribution_bars import draw_configuration
from bethelab_gui.analyses.loops.beliefs_view import BeliefsView
from bethelab_gui.analyses.loops.hanging import HangingLook
from bethelab_gui.analyses.loops.product_page import ProductPage
from bethelab_gui.analyses.loops.summing import Moment, SumFigure, draw_summing
from bethelab_gui.analyses.loops.tiles import ProductFormula, draw_tiles
from bethelab_gui.analyses.view import FallbackAction
from bethelab_gui.base import naming
from bethelab_gui.base.jobs import Task
from bethelab_gui.base.layers import Layers, LegendEntry, Symbol
from bethelab_gui.base.selection import NO_SELECTION
from bethelab_gui.files.file_actions import FileActions
from bethelab_gui.playback.player import Playable
from bethelab_gui.widgets.basics import choice
from bethelab_gui.widgets.stepper import Stepper
from bethelab_gui.workspace import Workspace

_PROOFS = {"sum": "Sum out leaves", "tiles": "Lay beliefs as tiles"}
_MOMENTS = "fixed_point", "present"
_MOVE_MS = {"sum": 1400, "tiles": 450}
_TRUE_WITH_LOOPS = "In spite of the loops, Bethe's Z is right here to 8 digits, and so q = p."


@dataclass(frozen=True, eq=False)
class _Tiles:
    """The beliefs, each stage of their product, and those compared with the truth so far."""

    snapshot: Snapshot
    tilings: list[Tiling]
    products: dict[int, Factorisation]
    refusal: str  # why none can be


class View(BeliefsView):
    summary = (
        "Two proofs that a tree is exact, a leaf at a time. Sum out its leaves until only Z is"
        " left, or build p from its beliefs. On a loop both fail."
    )
    activity = "Following the proof"
    example = examples.TREE
    is_quick = True
    stepper: Stepper

    def __init__(self, workspace: Workspace, files: FileActions) -> None:
        super().__init__(workspace, files)
        self.proof, self.root, self.order, self.step = "sum", "", "", 0.0
        self.panel = "both"
        self.stages: list[SummingOut] = []
        self.tiles: _Tiles | None = None
        self._look, self._asked = HangingLook(None), self._question()
        self._motion = QVariantAnimation(self)
        self._motion.valueChanged.connect(self._move_to)
        self._comparing = self.side_job()
        self.proof_choice = choice("Which proof", _PROOFS.values(), self._choose_proof)
        self.root_choice = choice("Hang the graph from", [], self._choose_root)
        self.stepper = Stepper("Steps", _MOVE_MS["sum"] + 100)
        self.figure, self.formula = SumFigure(), ProductFormula()
        programme = self.side_job(
            "Seeking a joint distribution", lambda: self.page.joint.tell("cancelled")
        )
        self.page = ProductPage(workspace, programme)
        for control in (self.proof_choice, self.root_choice, self.moment):
            self.controls.addWidget(control)
        self.controls.addStretch(1)
        self.body.addWidget(self.stepper)
        self.body.addWidget(self.formula, 1)
        self.body.addWidget(self.figure, 1)
        self.body.addWidget(self.page, 1)
        self.body.addStretch(0)
        self.body_controls.append(self.stepper)
        self.extras += [self.page.table, self.page.verdicts]
        self.stepper.changed.connect(self._step_to)
        self.stepper.playing_changed.connect(workspace.player.controls_changed)
        self.page.pointed.connect(self._show_configuration)
        workspace.variable_clicked.connect(self._click)
        workspace.factor_clicked.connect(lambda a: self._click(workspace.graph.variable_count + a))
        workspace.document.replaced.connect(self._forget)

    # Controls

    def options(self) -> Options:
        moves = self._motion.state() is QVariantAnimation.State.Running
        return {
            "proof": self.proof,
            "root": self.root,
            "step": float(self._motion.endValue()) if moves else self._place(),
            "order": self.order,
            "panel": self.panel,
            "moment": _MOMENTS[self.moment.currentIndex()],
        }

    def set_options(self, options: Options) -> None:
        self._motion.stop()
        self.stepper.pause()
        self.panel = str(options["panel"])
        self.proof, self.root, self.order = (str(options[k]) for k in ("proof", "root", "order"))
        self.step = max(float(options["step"]), 0.0)
        self.proof_choice.setCurrentIndex(list(_PROOFS).index(self.proof))
        self.moment.setCurrentIndex(_MOMENTS.index(str(options["moment"])))
        if self._asked == self._question() and not self._was_cancelled:
            self.redraw()
        elif self.isVisible():
            self.refresh()

    def playable(self) -> Playable | None:
        """The run shows only in the tiles of the present moment."""
        is_live = self.proof == "tiles" and _MOMENTS[self.moment.currentIndex()] == "present"
        return None if is_live else self.stepper

    def _question(self) -> object:
        return self.proof, self.root, self.order, self.moment.currentIndex()

    def _change(self, **options: str | float) -> None:
        self.set_options({**self.options(), "step": 0, "order": "", **options})

    def _choose_proof(self, index: int) -> None:
        self._change(proof=list(_PROOFS)[index], panel="both")

    def _choose_root(self, index: int) -> None:
        self._change(root=self.root_choice.itemData(index))

    def _forget(self) -> None:
        self._motion.stop()
        self.order, self.stages, self.tiles = "", [], None
        self.step = self.step if self.proof == "tiles" else 0

    def _click(self, node: int) -> None:
        """A leaf is summed out. Any other node becomes the root, and the root lets go."""
        if not (self.isVisible() and self.has_answer):
            return
        graph, step = self.workspace.graph, math.ceil(self._goal)
        if node < graph.variable_count:
            self.workspace.document.select(NO_SELECTION)
        is_root = node == self._look.root
        if self.proof == "sum" and (step or (self.root and not is_root)):
            stage = self.stages[min(step, len(self.stages) - 1)]
            if node in stage.leaves:
                order = [*(each.variable for each in stage.sums), node]
                self._change(order=",".join(graph.names[order]), step=step)
                self._glide(step + 1)
                return
        self._change(root="" if is_root else self._name_of(node))

    @property
    def _goal(self) -> float:
        return float(self.options()["step"])

    def _step_to(self, step: int) -> None:
        if step == math.floor(self._goal) + 1:
            self._glide(step)
        else:
            self._motion.stop()
            self._move_to(step)

    def _glide(self, step: int) -> None:
        start = max(self._place(), step - 1.0)
        self._motion.stop()
        if not self.workspace.player.animated:
            self._move_to(step)
            return
        self._motion.blockSignals(True)
        self._motion.setStartValue(start)
        self._motion.setEndValue(float(step))
        self._motion.setDuration(_MOVE_MS[self.proof])
        self._motion.blockSignals(False)
        self._motion.start()

    def _move_to(self, step: float) -> None:
        self.step = float(step)
        self.redraw()

    def leave(self) -> None:
        if self._motion.state() is QVariantAnimation.State.Running:
            self.step = self._goal
            self._motion.stop()

    @property
    def _last(self) -> float:
        steps = self.stages if self.proof == "sum" else self.tiles and self.tiles.tilings
        return len(steps) - 1 if steps else math.inf

    def _place(self) -> float:
        return float(min(self.step, self._last))

    # The root

    def _name_of(self, node: int) -> str:
        graph = self.workspace.graph
        count = graph.variable_count
        return str(graph.names[node]) if node < count else graph.factor_name(node - count)

    def _root_node(self) -> int | None:
        graph = self.workspace.graph
        if self.root in graph:
            return graph.index(self.root)
        try:
            return graph.variable_count + factor_named(graph, self.root) if self.root else None
        except InputError:
            return None

    def _list_roots(self) -> None:
        graph, root = self.workspace.graph, self._look.root
        self.root = "" if root is None else self.root
        self.root_choice.clear()
        self.root_choice.addItem("As drawn", "")
        nodes = (
            sorted({*range(graph.variable_count), root or 0}) if can_hang(graph.structure) else []
        )
        for name in map(self._name_of, nodes):
            self.root_choice.addItem(f"From {naming.shown(name)[:12]}", name)
        self.root_choice.setCurrentIndex(max(self.root_choice.findData(self.root), 0))

    # Computing

    @property
    def unavailable_reason(self) -> str:
        if self.proof == "tiles" and (reason := super().unavailable_reason):
            return reason
        if self.workspace.graph.variable_count and not can_hang(self.workspace.graph.structure):
            return (
                "This model is too large to take apart node by node:"
                " the proofs follow up to 150 variables and 600 factors."
            )
        return super(BpView, self).unavailable_reason  # The sum needs no run of BP.

    def fallback_action(self) -> FallbackAction | None:
        needs_bp = self.proof == "tiles"
        return super().fallback_action() if needs_bp else super(BpView, self).fallback_action()

    def _on_canvas(self) -> Snapshot | None:
        return super()._on_canvas() if self.proof == "tiles" else None

    def renamed(self) -> None:
        self.root = "" if self._look.root is None else self._name_of(self._look.root)
        self.refresh()

    def refresh(self) -> None:
        self.moment.setVisible(self.proof == "tiles")
        super().refresh()

    def recompute(self) -> None:
        graph, root = self.workspace.graph, self._root_node()
        flat, step = graph.freeze(), self.step
        first = [graph.index(name) for name in self.order.split(",") if name in graph]
        look = self._look if root == self._look.root else HangingLook(root)
        self.root = "" if root is None else self.root
        self._asked = self._question()

        def top() -> int:
            return central_variable(flat.structure) if root is None else root

        if self.proof == "sum":
            self.compute(
                lambda _: SummingOut(flat, top()).stages(first), partial(self._draw_sum, look)
            )
        elif locate := self.locator():

            def work(task: Task) -> _Tiles:
                snapshot, tilings = locate(task), product.tilings(flat.structure, top())
                index = math.ceil(min(step, len(tilings) - 1))
                try:
                    found = product.factorisation(snapshot, task, tilings[index])
                except InputError as error:
                    return _Tiles(snapshot, tilings, {}, str(error))
                return _Tiles(snapshot, tilings, {index: found}, "")

            self.compute(work, partial(self._draw_tiles, look))

    # Drawing

    def layers(self) -> Layers:
        legend: tuple[LegendEntry, ...]
        if self.proof == "tiles":
            legend = (
                LegendEntry("a factor's belief", Symbol.SQUARE, "accent"),
                LegendEntry("overlap divided out", Symbol.RING, "good"),
            )
        else:
            legend = (
                LegendEntry("leaf", Symbol.DOT, "lit"),
                LegendEntry("message sent", Symbol.ARROWHEAD, "accent"),
                LegendEntry("ring: the weights w"),
            )
        return Layers(beliefs=False, messages=False, look=self._look, legend=legend)

    def _show_parts(self, look: HangingLook, is_new: bool) -> None:
        """Those that both proofs have."""
        self._look = look
        if is_new:
            self._list_roots()
        self.figure.setVisible(self.proof == "sum")
        self.formula.setVisible(self.proof == "tiles" and self.panel != "numbers")
        self.stepper.show_steps(math.floor(self._goal), round(self._last))

    def _draw_sum(self, look: HangingLook, stages: list[SummingOut]) -> None:
        is_new, self.stages, self.stepper.stops = stages is not self.stages, stages, ()
        self._show_parts(look, is_new)
        self.page.hide()
        moment = Moment(stages, self._place())
        self.figure.show_moment(
            self.workspace.graph, moment, self.workspace.exact_hidden, self.panel
        )
        self.workspace.set_underlay(self, None)
        self.workspace.set_overlay(self, partial(draw_summing, moment))
        if not (self.root or moment.step):
            self._hint("Click any node to hang the graph from it.")
        elif moment.is_over:
            self._hint("Click a node to hang the graph from it, and start again.")
        else:
            self._hint("Click a leaf to sum it out, or another node to hang the graph from it.")

    def _hint(self, words: str) -> None:
        self.note.tell("" if self.is_bare else words)

    def _draw_tiles(self, look: HangingLook, tiles: _Tiles) -> None:
        is_new, self.tiles, self.subject = tiles is not self.tiles, tiles, tiles.snapshot
        self.stepper.stops = [k for k, each in enumerate(tiles.tilings) if each.counts_once]
        self._show_parts(look, is_new)
        if is_new:
            self.page.seek_joint(tiles.snapshot)
        index = math.ceil(self._place())
        tiling, found = tiles.tilings[index], tiles.products.get(index)
        if not (found or tiles.refusal):
            self._compare(tiles, index)
            return
        is_compared = found is not None and self.panel != "formula"
        self.formula.show_tiling(self.workspace.graph, tiling, tiles.tilings[-1], not is_compared)
        self.workspace.set_overlay(self, partial(draw_tiles, tiling, 1 + self._place() - index))
        self.page.setVisible(is_compared and bool(tiling.covers))
        if found and (found is not self.page.found or self.step % 1 == 0):
            self.page.show_product(found, tiling, index == self._last)
            self.page.table.fit_height(max(self.table_rows - 3, 2))
        self._remark(tiles, tiling, found)

    def _compare(self, tiles: _Tiles, index: int) -> None:
        """The last picture stays until this stage's numbers come."""

        def done(found: Factorisation) -> None:
            tiles.products.clear()
            tiles.products[index] = found
            self.redraw()

        if self._comparing.task is None:
            tiling = tiles.tilings[index]
            self._comparing.start(
                partial(product.factorisation, tiles.snapshot, tiling=tiling), done
            )

    def _remark(self, tiles: _Tiles, tiling: Tiling, found: Factorisation | None) -> None:
        if caveat := self.caveat(tiles.snapshot):
            self.note.tell(caveat, role="warning")
        elif found is None:
            self._hint(f"The product is not compared with p: {tiles.refusal}.")
        elif not tiling.covers:
            self._hint("Each factor's belief is a tile that covers its variables.")
        elif tiling.closing and found.is_true and not self.workspace.exact_hidden:
            self.note.tell(_TRUE_WITH_LOOPS)
        else:
            self._hint("p is the true marginal of the covered variables. A field needs no tile.")

    def _show_configuration(self, states: list[tuple[int, int]]) -> None:
        if self.has_answer:
            self.workspace.set_underlay(self, partial(draw_configuration, states))
