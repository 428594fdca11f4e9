"""The layout of a Bayesian network: cards that do not overlap, with parents above children."""

import numpy as np

from bethelab.arrays import Floats, Ints
from bethelab.layout.cards import GAP, card_sizes
from bethelab.layout.layers import MOST_TO_POLISH, in_layers, ranks_of
from bethelab.layout.packing import part_by_part
from bethelab.layout.shapes import SCREEN, WIDE, heightened, widened
from bethelab.layout.skeleton import Skeleton
from bethelab.model import FactorGraph
from bethelab.model.bayesian import BayesianNetwork
from bethelab.progress import Progress, stage

_TABLE_RISE = 0.52  # above its child, where a table is drawn as a square
_LEGIBLE_HEIGHT = 6.2  # of a screen on which cards are easy to read
_MOST_TO_PACK, _MOST_ARROWS_TO_PACK = 80, 160
_LAYER_GAP = 0.42


def network_points(
    graph: FactorGraph, network: BayesianNetwork, progress: Progress, *, may_pack: bool
) -> tuple[Floats, Floats]:
    """In layers; or with `may_pack`, packed to fill a screen if layers would be hard to read."""
    sizes, count = card_sizes(graph), graph.variable_count
    ranks = ranks_of(count, network.tails, network.heads, stage(progress, 0, 0.1))
    cell = sizes.mean(axis=0) + GAP
    height = max((np.ptp(ranks) + 1) * cell[1], np.bincount(ranks).max() * cell[0] / SCREEN)
    can_pack = count <= _MOST_TO_PACK and len(network.arrows) <= _MOST_ARROWS_TO_PACK
    rise = np.array([0, _TABLE_RISE])
    if may_pack and can_pack and height > _LEGIBLE_HEIGHT:
        from bethelab.layout.annealing import annealed  # numba is slow to import

        points = annealed(sizes, network.tails, network.heads, stage(progress, 0.1, 1))
    else:
        points = _layered(network, ranks, sizes, stage(progress, 0.1, 1))
        width, height = np.ptp(points, axis=0)
        if height > 2 * (width + 2):  # a long chain of time steps reads better from left to right
            pitch = (sizes.max(axis=0) + GAP) / (sizes.min(axis=0) + GAP)[::-1]
            points, rise = heightened(points[:, ::-1] * pitch, WIDE), rise[::-1]
    has_parents = graph.structure.arities[:, None] > 1
    return points, np.where(has_parents, points[network.children] - rise, np.nan)


def _layered(network: BayesianNetwork, ranks: Ints, sizes: Floats, progress: Progress) -> Floats:
    """Each layer is as tall as its tallest card."""
    count, pitch = len(ranks), sizes[0, 0] + GAP[0] + 0.1

    def draw(nodes: Ints, part: Skeleton, progress: Progress) -> Floats:
        layers = ranks[nodes] - ranks[nodes].min()
        x = in_layers(part, layers, np.ones(len(nodes)), progress, polish=count <= MOST_TO_POLISH)
        heights = np.zeros(layers.max() + 1)
        np.maximum.at(heights, layers, sizes[nodes, 1] + _LAYER_GAP)
        y = (np.cumsum(heights) - heights / 2)[layers]
        points = widened(heightened(np.column_stack([x[:, 0] * pitch, y]), widest=2.4))
        return np.asarray(points / unit)

    # Parts are packed as if of nodes that need a square of 1.
    unit = np.array([pitch, sizes[:, 1].max() + GAP[1]])
    skeleton = Skeleton.linking(network.tails, network.heads, np.zeros(count, bool))
    return np.asarray(part_by_part(skeleton, draw, progress) * unit)
