"""The stored result of the simulation-based calibration, which takes too long to run here."""

import ast
import json
import subprocess
import sys

from scipy.stats import combine_pvalues
from studies import CHECKOUT
from validation import benchmark

from trialbayes.core.digests import digest_path
from trialbayes.families.outcome import Modelled
from trialbayes.families.registry import FAMILIES

STORED = json.loads((CHECKOUT / "benchmarks/calibration.json").read_text())
AGAIN = "Run the calibration again: see docs/validation.md."
fingerprint = benchmark("fingerprint")


def outline(source):
    return fingerprint.outline(ast.parse(source))


def test_it_is_of_this_stan_source():
    assert STORED["stan"] == digest_path(CHECKOUT / "stan"), AGAIN


def test_it_is_of_the_python_that_samples():
    assert STORED.get("python") == fingerprint.digest_code("calibration"), AGAIN


def test_the_digest_covers_what_the_calibration_loads_and_no_reporting():
    script = "import calibration, sys; print(*(n for n, m in sys.modules.items() if not hasattr(m, '__path__')))"
    names = subprocess.check_output([sys.executable, "-c", script], cwd=CHECKOUT / "benchmarks", text=True).split()
    covered = set(fingerprint.imported_by("calibration"))
    assert covered >= {"trials", "trialbayes.sampling.fitting", *(n for n in names if n.startswith("trialbayes."))}
    assert not [name for name in covered if name.startswith(("trialbayes.report", "trialbayes.figures"))]


def test_the_digest_follows_the_code_but_not_its_comments_or_layout():
    plain = outline("def f(x):\n    return g(x, 0)")
    assert outline('"""Words."""\ndef f(x):\n    """More."""\n    return g(\n  x, 0,\n)  # why') == plain
    for changed in ("g(x, 1)", "g(x, False)", "g(x, None)", "g(x, '')", "g(0, x)", "h(x, 0)"):
        assert outline(f"def f(x):\n    return {changed}") != plain


def test_the_digest_holds_nothing_that_a_version_of_python_adds():
    field = ["FormattedValue", {"value": ["Name", {"id": "'x'", "ctx": ["Load", {}]}], "conversion": "-1"}]
    body = [["Return", {"value": ["JoinedStr", [field]]}]]
    function = ["FunctionDef", {"name": "'f'", "args": ["arguments", {}], "body": body}]
    assert outline('def f(): return f"{x}" ""') == ["Module", {"body": [function]}]


def test_every_type_is_calibrated_under_every_sampler():
    for kind in (name for name, family in FAMILIES.items() if issubclass(family, Modelled)):
        samplers = {sampler for row in STORED["results"] if row["case"].startswith(kind) for sampler in row["fits"]}
        assert samplers >= {"laplace", "nuts", "reweighted nuts"}


def test_the_true_effects_lie_evenly_in_their_posteriors():
    p_values = [row["uniformity_p"] for row in STORED["results"]]
    # Bonferroni's bound finds one bad case, and Fisher's combination a small fault in many.
    assert min(p_values) > 0.05 / len(p_values)
    assert combine_pvalues(p_values).pvalue > 0.01
