# Used by `trialbayes run --slurm`. Each job's threads, memory and run time come from the workflow.
executor: slurm
jobs: 100
# The most for any one job. The parts of an analysis that would need more take turns.
cores: 4
# The login node runs only the toolchain, the tables and the report.
local-cores: 2
# Each retry doubles the memory and the run time.
retries: 2
keep-going: true
# A shared file system can be slow to show a new file.
latency-wait: 60
slurm-init-seconds-before-status-checks: 20
rerun-incomplete: true
nolock: true
scheduler: greedy
