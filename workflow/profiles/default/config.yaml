cores: all
# After a killed run, the next one carries on by itself. trialbayes holds a lock of its own, which cannot go stale.
rerun-incomplete: true
nolock: true
# The greedy scheduler needs no solver, and starts sooner.
scheduler: greedy
quiet: [rules, host]
