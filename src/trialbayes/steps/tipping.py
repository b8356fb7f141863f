"""Maps the probability of benefit over what might have become of those whose outcome is missing."""

from trialbayes.core.errors import located
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.evidence.tipping import tipping_rows
from trialbayes.families.context import Survey, primary_prior
from trialbayes.families.dataset import Dataset
from trialbayes.families.missing import is_imputed
from trialbayes.families.registry import load_modelled


def run(request: Request) -> None:
    settings, rows = request.settings, []
    outcome, data = load_modelled(settings["outcome"]), Dataset.load(request.inputs["data"])
    with located(settings["file"], settings["place"]):
        if is_imputed(outcome, data):
            observed = Survey.of(outcome.model(data))
            name, prior = primary_prior(outcome, observed)
            labels = settings["names"] | {"prior": name}
            rows = [labels | row for row in tipping_rows(outcome, data, observed, prior, settings["seed"])]
    write_json(request.outputs["summary"], {"tables": {"missing_tipping": rows}})
