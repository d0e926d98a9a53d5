import compileall
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# Each takes seconds to build, so all the tests that use one go to the same worker (pytest --dist=loadgroup).
COSTLY_FIXTURES = "default_exp", "voices", "wheel", "scene", "prepared"


def pytest_sessionstart():
    """The recipes start Python thousands of times. Under PYTHONDONTWRITEBYTECODE, each would compile the package."""
    compileall.compile_dir(Path(__file__).parents[1] / "irosis_bin", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if costly := [name for name in COSTLY_FIXTURES if name in item.fixturenames]:
            item.add_marker(pytest.mark.xdist_group(costly[0]))


@pytest.fixture
def rng():
    return np.random.default_rng(0)
