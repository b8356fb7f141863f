"""Needs the raw data. Makes one clean data set for each analysis, and the flow of participants."""


rule clean:
    input:
        inputs("clean"),
    output:
        **outputs("clean"),
    log:
        log("clean"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
