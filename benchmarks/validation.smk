# The simulations that take too long for the tests. From the checkout, with .venv active:
#     snakemake --snakefile benchmarks/validation.smk calibration coverage

import json
import sys
from pathlib import Path

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import PACKAGE, shipped

sys.path.insert(0, workflow.basedir)
import calibration
import intervals

STAN = digest_path(shipped("stan"))
SOURCE = sorted([*PACKAGE.rglob("*.py"), *Path(workflow.basedir).glob("*.py")])
# Simulations are taken up again after an interruption, but never after a change to the code.
WORK = "results/validation/" + digest_value([STAN, *map(digest_path, SOURCE)])[:12]


def gather(paths, target):
    rows = [row for path in paths for row in json.loads(Path(path).read_text())]
    Path(target).write_text(f'{{"stan": "{STAN}", "results": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]}\n")


rule calibration:
    input:
        [f"{WORK}/{name}.{sampler}.json" for name, case in calibration.CASES.items() for sampler in case.samplers],
    run:
        gather(input, "benchmarks/calibration.json")


rule coverage:
    input:
        expand(f"{WORK}/coverage/{{name}}.json", name=intervals.CASES),
    run:
        gather(input, "benchmarks/coverage.json")


rule calibrate:
    input:
        "benchmarks/calibration.py",
    output:
        f"{WORK}/{{name}}.{{sampler}}.json",
    shell:
        "{sys.executable:q} {input} {wildcards.name} {wildcards.sampler} {output}"


rule cover:
    input:
        "benchmarks/intervals.py",
    output:
        f"{WORK}/coverage/{{name}}.json",
    shell:
        "{sys.executable:q} {input} {wildcards.name} {output}"
