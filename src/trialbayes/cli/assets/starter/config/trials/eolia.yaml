# yaml-language-server: $schema=../schemas/trial.json
# One file a trial. Edit this one, then run `trialbayes check` and `trialbayes run`.
# For participant rows, `trialbayes init . --from FILE` drafts a trial file from your data.

title: EOLIA
source: Combes et al., N Engl J Med 2018;378:1965
note: The paper printed a risk ratio of 0.76 (0.55 to 1.04). Its counts, which are analysed here, give 0.78.
arm: {control: Conventional care, treatment: Early ECMO}

outcomes:
  death:
    title: Death by day 60
    type: binary              # or count, continuous, ordinal, survival, estimate
    event_is: bad             # or good
    counts:
      Conventional care: {events: 57, n: 125}
      Early ECMO: {events: 44, n: 124}
    important: 0.8            # the smallest odds ratio that would matter: an example, so choose your own
    # Without `priors`, the outcome gets weak, flat, sceptical, enthusiastic and pessimistic. The first is primary.
    # priors:
    #   doubter: {centre: 1, log_sd: 0.355}
    #   flat: flat
