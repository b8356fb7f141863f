# Needs clean data. Makes the frequentist fit, the draws under each prior, their summary and the tables.


rule toolchain:
    input:
        inputs("toolchain"),
    output:
        **outputs("toolchain"),
    log:
        log("toolchain"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule compile:
    input:
        inputs("compile"),
    output:
        **outputs("compile"),
    log:
        log("compile"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule frequentist:
    input:
        inputs("frequentist"),
    output:
        **outputs("frequentist"),
    log:
        log("frequentist"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule sample:
    input:
        inputs("sample"),
    output:
        **outputs("sample"),
    log:
        log("sample"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule summarise:
    input:
        inputs("summarise"),
    output:
        **outputs("summarise"),
    log:
        log("summarise"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule subgroups:
    input:
        inputs("subgroups"),
    output:
        **outputs("subgroups"),
    log:
        log("subgroups"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule tipping:
    input:
        inputs("tipping"),
    output:
        **outputs("tipping"),
    log:
        log("tipping"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule curves:
    input:
        inputs("curves"),
    output:
        **outputs("curves"),
    log:
        log("curves"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule gather_tables:
    input:
        inputs("tables"),
    output:
        **outputs("tables"),
    log:
        log("tables"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
