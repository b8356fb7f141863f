usage:
  mandatory-flags:
    desc: None. Install the trialbayes package beside Snakemake first, because the Snakefile imports it.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
