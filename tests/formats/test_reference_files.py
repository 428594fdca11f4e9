"""Public files against their known ln Z and published marginals."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest

import bethelab
from bethelab import Status
from bethelab.errors import AmbiguousFormat
from bethelab.formats import evidence_beside, read_file


def expectations(*folders):
    root = Path(os.environ.get("BETHELAB_REFERENCE_DATA") or Path(__file__).parent)
    for folder in folders:
        if (listing := root / folder / "expected.json").is_file():
            for entry in json.loads(listing.read_text("utf-8")):
                yield pytest.param(folder, entry, id=entry["file"])


@pytest.mark.parametrize(("folder", "entry"), list(expectations("corpus", "small", "misread")))
def test_file_gives_its_ln_z(reference_data, folder, entry):
    root = reference_data / folder
    if entry["ln_z"] is None:
        with pytest.raises(bethelab.InputError, match=r"line \d+: '\w+' is a noisy-max node"):
            bethelab.load(root / entry["file"])
        return
    try:
        reading = read_file(
            root / entry["file"], entry.get("evidence") and root / entry["evidence"]
        )
    except AmbiguousFormat as doubt:
        assert entry.get("ambiguous")
        reading = read_file(root / entry["file"], format=next(iter(doubt.choices)))
    assert bool(reading.warnings) == (entry["file"] == "uai/pedigree1.uai")
    graph = reading.graph
    for name, state in entry.get("observe", {}).items():
        graph.observe(name, state)
    result = bethelab.exact(graph, marginals="published_marginals" in entry)
    if result.status is Status.TOO_LARGE:
        assert (entry.get("largest_table") or 0) > 2**26
        return
    assert result.ln_z == pytest.approx(entry["ln_z"], rel=1e-9, abs=entry.get("tolerance", 1e-9))
    if "published_marginals" in entry:
        published = (root / entry["published_marginals"]).read_text().split()[2:]
        ours = np.concatenate([[len(row), *row] for row in result.marginals.values()])
        assert ours == pytest.approx(np.array(published, float), abs=1e-6)


@pytest.mark.parametrize(("folder", "entry"), list(expectations("competition")))
def test_compressed_file_is_read_as_written(reference_data, opened, contents, folder, entry):
    path = reference_data / folder / entry["file"]
    plain = opened(".uai", gzip.decompress(path.read_bytes()), format="uai-standard")
    assert contents(bethelab.load(path)) == contents(plain)
    assert evidence_beside(path) == (entry.get("evidence") and path.with_name(entry["evidence"]))


def test_both_evidence_syntaxes_agree(reference_data):
    folder = reference_data / "corpus" / "uai"
    new, old = (
        bethelab.load(folder / "Promedus_24.uai", folder / f"Promedus_24.{syntax}.evid")
        for syntax in ("uai", "old")
    )
    assert new.observations == old.observations == dict.fromkeys(["25", "44", "63", "66"], "1")
