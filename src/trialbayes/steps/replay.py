"""Replays one analysis look by look."""

from trialbayes.core.errors import located
from trialbayes.core.files import write_json
from trialbayes.core.request import Request
from trialbayes.evidence.replay import replay
from trialbayes.evidence.replay_summary import summarise_replay
from trialbayes.families.dataset import Dataset
from trialbayes.families.registry import load_modelled


def run(request: Request) -> None:
    settings, data = request.settings, Dataset.load(request.inputs["data"])
    with located(settings["file"], settings["place"]):
        replayed = replay(load_modelled(settings["outcome"]), data, settings["level"], settings["seed"])
    write_json(request.outputs["summary"], summarise_replay(replayed, settings["names"], settings["simulated"]))
