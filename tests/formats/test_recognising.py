"""Compressed files, and files whose suffix does not name their format."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest

import bethelab
from bethelab.formats import evidence_beside, to_text
from bethelab.model import limits

UAI = b"MARKOV\n2\n2 2\n1\n2 0 1\n4\n1 2 3 4\n"
SAMPLES = {
    "uai": "# a pair\n" + UAI.decode(),
    "fg": "# a pair\n1\n\n2\n0 1\n2 2\n1\n3 0.5\n",
    "bif": "// one\nnetwork n {}\nvariable a { type discrete [2] {x, y}; }"
    "probability (a) {table 1 0;}",
    "xmlbif": "<BIF><NETWORK><VARIABLE><NAME>a</NAME><OUTCOME>x</OUTCOME></VARIABLE>"
    "<DEFINITION><FOR>a</FOR><TABLE>1</TABLE></DEFINITION></NETWORK></BIF>",
    "net": '% one\nnet {}\nnode a { states = ("x" "y"); } potential (a) { data = (1 3); }',
    "xdsl": '<?xml version="1.0"?><smile><nodes><cpt id="a"><state id="x"/>'
    "<probabilities>1</probabilities></cpt></nodes></smile>",
    "dne": "// ~->[DNET-1]->~\nbnet n { node a { states = (x, y); probs = (1, 0); }; };",
    "dsc": 'belief network "n"\nnode a { type: discrete[2] = {"x", "y"}; } probability (a) {1, 0;}',
    "cnf": "c one\np cnf 2 1\n1 -2 0\n",
    "alist": "2 1\n1 2\n1 1\n2\n1\n1\n1 2\n",
    "qc": "2 1 3\n\n0 1\n",
    "bethe": '{"format": "bethelab", "version": 1, "variables": [{"name": "a", "states": 2}],'
    ' "factors": []}',
}


def zipped(*files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
    ".zip": lambda content: zipped(("a.uai", content)),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_known_by_its_content_and_by_its_name(opened, name):
    text = SAMPLES[name]
    expected = to_text(opened(f".{name}", text))
    assert to_text(opened(".txt", text)) == expected
    assert to_text(opened("", "\ufeff" + text.replace("\n", "\r\n"))) == expected
    assert to_text(opened(".dot", text, format=name.upper())) == expected
    assert to_text(opened(f".{name}.gz", gzip.compress(text.encode()))) == expected


@pytest.mark.parametrize(
    ("suffix", "name"), [(".bif", "xmlbif"), (".xml", "xdsl"), (".net", "dne")]
)
def test_keywords_outweigh_the_suffix(opened, suffix, name):
    assert list(opened(suffix, SAMPLES[name]).names) == ["a"]


def test_what_is_not_recognised(opened, refusal):
    assert "names no known format, and the content is not" in refusal(".txt", "Dear all,")
    assert "has no suffix" in refusal("", "")
    assert "(read as UAI, going by how the file starts)" in refusal(".txt", UAI[:-3])
    with pytest.raises(bethelab.InputError, match=r"no format is named 'dot'; choose from .*qc"):
        opened(".uai", UAI, format="dot")


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_file(opened, refusal, suffix):
    packed = PACKERS[suffix](UAI)
    for name, content in (f".uai{suffix.upper()}", packed), (".uai", packed), (suffix, UAI):
        assert opened(name, content).factor(0).weights.tolist() == [[1, 2], [3, 4]]
    assert "line 7:" in refusal(suffix, PACKERS[suffix](UAI.replace(b"3", b"x")))
    for length in range(len(packed)):
        assert refusal(f".uai{suffix}", packed[:length])


@pytest.mark.parametrize("suffix", PACKERS)
def test_damaged_data_is_refused_or_harmless(opened, suffix):
    packed, refused = PACKERS[suffix](UAI), 0
    for at in range(len(packed)):
        try:
            graph = opened(suffix, packed[:at] + bytes([packed[at] ^ 0x55]) + packed[at + 1 :])
        except bethelab.InputError:
            refused += 1
        else:
            assert graph.factor(0).weights.tolist() == [[1, 2], [3, 4]]
    assert refused > len(UAI)


@pytest.mark.parametrize("suffix", PACKERS)
def test_the_size_limit_holds_after_decompression(refusal, monkeypatch, suffix):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    assert "passes the limit of 10,000" in refusal(suffix, PACKERS[suffix](UAI + b" " * 10_000))


def test_an_archive_must_hold_one_model(opened, refusal):
    others = [("read me.txt", "Hi"), ("a.uai.evid", "1 0 1"), ("__MACOSX/._a.uai", "\0")]
    assert opened(".zip", zipped(*others, ("folder/a.LG", UAI))).factor(0).weights.max() > 54
    assert "'a.uai, b.uai'; unpack it" in refusal(".zip", zipped(("a.uai", UAI), ("b.uai", UAI)))
    assert "empty" in refusal(".zip", zipped())
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.uai"))
    assert "tar archive" in refusal(".tar.gz", packed.getvalue())


@pytest.mark.parametrize("name", ["model.uai.evid", "model.evid", "model.uai.evid.gz"])
def test_evidence_beside_a_compressed_model(opened, tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"1 0 1") if name.endswith("gz") else b"1 0 1")
    assert evidence_beside(tmp_path / "model.uai.gz") == tmp_path / name
    assert opened(".uai.gz", gzip.compress(UAI)).observations == {}
    assert opened(".uai.gz", gzip.compress(UAI), evidence=tmp_path / name).observations == {
        "0": "1"
    }
