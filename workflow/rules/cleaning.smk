# Needs the raw data. Makes the clean data of each analysis, the flow of participants and the baseline tables.

from trialbayes.plan.cleaning import with_data


rule clean:
    input:
        with_data(inputs("clean"), PLAN.study, workflow.rules),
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
        with_data(inputs("baseline"), PLAN.study, workflow.rules),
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
