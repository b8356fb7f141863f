import os
import subprocess
import sys

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def pytest_configure(config):
    """ArviZ writes a stamp when it is first imported each day, and workers that do so at once collide."""
    if not hasattr(config, "workerinput") and getattr(config.option, "numprocesses", None):
        subprocess.run([sys.executable, "-W", "ignore", "-c", "import arviz"], check=True)


@pytest.fixture
def study(tmp_path):
    from studies import StudyFolder

    return StudyFolder(tmp_path / "my study")


@pytest.fixture(scope="session")
def program():
    from trialbayes.sampling.stan import Program
    from trialbayes.sampling.toolchain import provide_program, provide_toolchain

    toolchain = provide_toolchain(os.environ.get("CMDSTAN", ""))
    return Program(toolchain | {"program": str(provide_program(toolchain))})
