import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from bethelab import InputError
from bethelab_gui.base.spreadsheet import read_grid, write_grid


@pytest.mark.parametrize(
    "pasted",
    [
        "0.5\t1.25\n3\t0.001",
        "0,5\t1,250\r\n3\t1E-03\r\n\r\n",
        "0,5;1,25\n3;0,001",
        "0.5,1.25\n3,0.001",
        "0.5, 1.25\n\n3, 0.001",
        "50%  5/4\n3  0,001",
        "\tno\tyes\nlow\t0.5\t1.25\nhigh\t3\t0.001\n",
    ],
)
def test_the_same_table_however_it_was_copied(pasted):
    assert read_grid(pasted, (2, 2)).tolist() == [[0.5, 1.25], [3, 0.001]]


@pytest.mark.parametrize(
    ("pasted", "words"),
    [
        ("1,234\t2", "could be 1234 or 1.234"),
        ("1,2\n3,4", "one number or two"),
        ("1\t2\n3", "row 2"),
        ("1\t2\n3\tx", "row 2, column 2"),
        ("1\tnan\n3\t4", "not a number"),
        ("", "no numbers"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(pasted, words):
    with pytest.raises(InputError, match=words):
        read_grid(pasted, (2, 2))


@given(
    arrays(np.float64, array_shapes(min_dims=2, max_dims=2), elements=st.floats(allow_nan=False))
)
def test_a_copy_pastes_back_exactly(values):
    assert (read_grid(write_grid(values), values.shape) == values).all()
