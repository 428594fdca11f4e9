import os
from pathlib import Path

import pytest
from hypothesis import settings

from bethelab import compiling

# It is the machine code that is tested, but for test_uncompiled.py.
compiling.allowance.seconds_in_all = 0
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

# No deadline: the first example of a test may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public model files and their answers, which the project does not carry."""
    folder = os.environ.get("BETHELAB_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("BETHELAB_REFERENCE_DATA names no folder")
    return Path(folder)
