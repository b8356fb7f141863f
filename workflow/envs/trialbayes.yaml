# Only for `--software-deployment-method conda`. Jobs run under the Python that started Snakemake, which has all
# that they need.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
