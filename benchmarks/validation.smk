# The simulations that take too long for the tests. From the checkout, with .venv active:
#     snakemake --snakefile benchmarks/validation.smk --cores all calibration error_rates

import sys
from pathlib import Path

from trialbayes.core.digests import digest_path, digest_value
from trialbayes.core.files import shipped

sys.path.insert(0, workflow.basedir)
import calibration
from error_map import cells, rates, summary
from fingerprint import digest_code

STAN, PYTHON = digest_path(shipped("stan")), digest_code("calibration")
# Simulations are taken up again after an interruption, but never after a change to the code that they run.
CALIBRATION = "results/validation/calibration/" + digest_value([STAN, PYTHON])[:12]
MAP = "results/validation/error_rates/" + digest_value([STAN, digest_code("error_map.__main__")])[:12]


rule calibration:
    input:
        expand(f"{CALIBRATION}/{{name}}.json", name=calibration.CASES),
    run:
        rows = ",\n".join(Path(path).read_text() for path in input)
        text = f'{{"stan": "{STAN}", "python": "{PYTHON}", "results": [\n{rows}\n]}}\n'
        Path("benchmarks/calibration.json").write_text(text)


rule error_rates:
    input:
        expand(f"{MAP}/{{job}}.csv", job=cells.JOBS),
    run:
        rates.write(rates.STORED, [rate for path in input for rate in rates.read(Path(path))])
        summary.renew_manual()


rule calibrate:
    output:
        f"{CALIBRATION}/{{name}}.json",
    shell:
        "{sys.executable:q} benchmarks/calibration.py {wildcards.name} {output}"


rule map_cells:
    output:
        f"{MAP}/{{job}}.csv",
    shell:
        "cd benchmarks && {sys.executable:q} -m error_map {wildcards.job} ../{output}"
