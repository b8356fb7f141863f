# Needs the raw data. Makes the clean data of each analysis, the flow of participants and the baseline tables.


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


rule baseline:
    input:
        inputs("baseline"),
    output:
        **outputs("baseline"),
    log:
        log("baseline"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
