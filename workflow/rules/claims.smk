# Needs the summary of an analysis. Compares it with what the publication printed.


rule judge_claims:
    input:
        inputs("judge_claims"),
    output:
        **outputs("judge_claims"),
    log:
        log("judge_claims"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
