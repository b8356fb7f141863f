import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture
def study(tmp_path):
    from studies import StudyFolder

    return StudyFolder(tmp_path / "my study")
