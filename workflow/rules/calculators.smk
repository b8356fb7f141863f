# Needs only config/calculators/, and Stan where a calculator asks for it. Makes their summaries and figures.


rule sample_proportion:
    input:
        inputs("sample_proportion"),
    output:
        **outputs("sample_proportion"),
    log:
        log("sample_proportion"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule calculate:
    input:
        inputs("calculate"),
    output:
        **outputs("calculate"),
    log:
        log("calculate"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule draw_calculator:
    input:
        inputs("draw_calculator"),
    output:
        **outputs("draw_calculator"),
    log:
        log("draw_calculator"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
