"""Keys that users bring from other software, and what to do in their place."""

import re

_INSTEAD = {
    r"strat(a|um|if\w*)(_by)?": "List the strata under an outcome's `factors`, or give them as its `site`.",
    r"(\w+_)?weights?|iptw|ipcw": "Where a row stands for several people, type `counts` or `summaries`.",
    r"formula|adjust(ed|ment)?(_for)?|predictors|confounders": "List columns under `covariates` and `factors`.",
    r"interactions?|(effect_)?modifiers?|moderators?": "List categories under `subgroups`, made by `cut` if need be.",
    r"random(_\w+)?|frailty|cent(re|er)s?": "Give the column as an outcome's `site`, or as the trial's `cluster`.",
    r"offset": "For a count, give the column of time at risk as `exposure`, and not its logarithm.",
    r"family|link|distribution|likelihood|model": "An outcome's `type` and `measure` choose its model.",
    r"filter|subset|populations?|exclude|include": "Choose rows with `where`, on the trial, an outcome or a variant.",
    r"entry|left_trunc\w*|time_varying|splines?|zero_inflat\w+|recurrent": "Fit it elsewhere, for `type: estimate`.",
    r"chains|iter(ations)?|warmup|draws|adapt_delta": "Sampling goes on to `sampling.ess_bulk` in config.yaml.",
    r"alpha|conf(idence)?(_level)?": "`level` in config/config.yaml sets every interval.",
    r"multiplicity|bonferroni|p_adjust": "No P value is adjusted. A higher `level` widens every interval.",
}


def instead_of(key: str) -> str:
    """Nothing where the key is not known from elsewhere."""
    return next((advice for pattern, advice in _INSTEAD.items() if re.fullmatch(pattern, key, re.IGNORECASE)), "")
