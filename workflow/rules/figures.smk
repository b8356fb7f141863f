# Needs each analysis's summaries and curves. Makes its figures; only draw_individuals reads participant rows.


rule draw:
    input:
        inputs("draw"),
    output:
        **outputs("draw"),
    log:
        log("draw"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule draw_individuals:
    input:
        inputs("draw_individuals"),
    output:
        **outputs("draw_individuals"),
    log:
        log("draw_individuals"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
