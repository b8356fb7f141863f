"""Samples one proportion's posterior with Stan, as a check on its closed form."""

from trialbayes.core.errors import UserError
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.sampling.diagnostics import diagnose
from trialbayes.sampling.proportion import sample_proportion
from trialbayes.sampling.stan import CHAINS


def run(request: Request) -> None:
    events, n, seed = (request.settings[key] for key in ("events", "n", "seed"))
    try:
        draws = sample_proportion(events, n, request.inputs["program"], seed)
    except UserError as withheld:
        write_json(request.outputs["sampled"], {"reason": str(withheld)})
        return
    chains = draws.reshape(CHAINS, -1, 1)
    found = diagnose("nuts", chains, chains[..., :0])
    write_json(request.outputs["sampled"], {"reason": "", "draws": draws, "ess": min(found.ess_bulk, found.ess_tail)})
