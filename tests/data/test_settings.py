"""YAML as people type it."""

from pathlib import Path

import pytest

from trialbayes.core.errors import UserError
from trialbayes.families.estimate import Estimate
from trialbayes.readers.settings_file import SettingsFile
from trialbayes.study.config import Config
from trialbayes.study.trial import Trial

ESTIMATE = "type: estimate\nmeasure: odds_ratio\nevent_is: bad\nestimate: 0.70\ninterval: [0.5, 0.98]\nlevel: 0.95\n"
TRIAL = "arm: {control: a}\noutcomes: {main: {}}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, model):
        Path(tmp_path, "file.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return SettingsFile.read(tmp_path, "file.yaml").validate(model)

    return read


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("0.95", "95%"),
        ("0.95", "95 %"),
        ("0.70", "0,70"),
        ("0.70", "0·70"),
        ("odds_ratio", "Odds ratio"),
        ("bad", "Bad"),
        ("[0.5, 0.98]", '["0,5", "0,98"]'),
        ("[0.5, 0.98]", "[0.5,0.98]"),
        ("\n", "\r\n"),
        (": ", ":\u00a0"),
        ("type", "---\nnote:\nthresholds: ~\nimportant: null\ntype"),
    ],
)
def test_the_same_settings_typed_otherwise(read, clean, typed):
    assert read(ESTIMATE.replace(clean, typed), Estimate).model_dump() == read(ESTIMATE, Estimate).model_dump()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    assert read("title: Étude d’Århus – 5 €\n".encode(encoding), Config).title == "Étude d’Århus – 5 €"


def test_anchors_braces_and_empty_files(read):
    config = read("priors:\n  a: &a {centre: −0,8, sd: 0,3}\n  b: {<<: *a, sd: 2}\nsampling: {ess_bulk: 2e4}", Config)
    assert [(prior.centre, prior.sd) for prior in config.priors.values()] == [(-0.8, 0.3), (-0.8, 2)]
    assert config.sampling.ess_bulk == 20_000
    assert read("# nothing yet\n", Config) == read("", Config) == Config()


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "model", "message"),
    [
        ("seed: 1\ntitel: x", Config, "line 2, titel: `titel` is not a key here. Did you mean 'title'?"),
        ("seed: 1\nseed: 2", Config, "line 2: `seed` is given twice, first on line 1"),
        ("level: 95", Config, "write 95%"),
        ("seed: 1,234", Config, "could be 1234 or 1.234"),
        ("sampling: {retries:1}", Config, "space after the colon"),
        ("sampling:\n\tretries: 1", Config, "line 2: This cannot be read as YAML. Indent with spaces"),
        ("title: HAP: a trial", Config, "quotation marks"),
        ("authors: [a, b\nseed: 1\n", Config, "line 1: This cannot be read as YAML. Close every bracket"),
        ("seed: 1\n---\ntitle: x", Config, "second document"),
        ("title: !!python/name:os.getcwd", Config, "starts with !"),
        ("- a", Config, "`key: value`"),
        ("title: " + "[" * 5000, Config, "20 deep"),
        ("title: &a [*a]", Config, "`&a`"),
        (BOMB, Config, "50,000 values"),
        ("#" * 500_001, Config, "500 kB"),
        (ESTIMATE + "thresholds: [0,5, 1,25]", Estimate, "line 7: '0,5' could be one number or two"),
        (ESTIMATE + "important: 20%", Estimate, "plain number"),
        (ESTIMATE + "important: {risk_diference: -0.1}", Estimate, "Did you mean 'risk_difference'?"),
        (ESTIMATE.replace("bad", "bda"), Estimate, "line 3, event_is: `event_is` is 'bda', which is unknown"),
        (ESTIMATE.replace("0.5, ", ""), Estimate, "too few entries"),
        (ESTIMATE.replace("0.95", ""), Estimate, "line 6, level: `level` is missing"),
        (TRIAL + "where:\n  age: {abov: 3}", Trial, "line 4, where.age.abov: `abov` is not a key here"),
        (TRIAL + "where:\n  age: {above: old}", Trial, "`above` is 'old', but must be a number"),
        (TRIAL.replace("control", "contrl"), Trial, "Did you mean 'control'?"),
        (TRIAL + "encoding: hex", Trial, "no encoding"),
    ],
    ids=lambda value: value[-30:] if isinstance(value, str) else "",
)
def test_one_mistake_is_one_message(read, text, model, message):
    with pytest.raises(UserError) as caught:
        read(text, model)
    (problem,) = caught.value.problems
    assert problem.file == "file.yaml"
    assert message in str(problem)
