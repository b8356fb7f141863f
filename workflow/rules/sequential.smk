# Needs designs, or clean data to replay. Makes operating characteristics, replays and their figures.


rule calibrate_design:
    input:
        inputs("calibrate_design"),
    output:
        **outputs("calibrate_design"),
    log:
        log("calibrate_design"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule size_design:
    input:
        inputs("size_design"),
    output:
        **outputs("size_design"),
    log:
        log("size_design"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule simulate_scenario:
    input:
        inputs("simulate_scenario"),
    output:
        **outputs("simulate_scenario"),
    log:
        log("simulate_scenario"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule power_curve:
    input:
        inputs("power_curve"),
    output:
        **outputs("power_curve"),
    log:
        log("power_curve"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule summarise_design:
    input:
        inputs("summarise_design"),
    output:
        **outputs("summarise_design"),
    log:
        log("summarise_design"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule draw_design:
    input:
        inputs("draw_design"),
    output:
        **outputs("draw_design"),
    log:
        log("draw_design"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule replay:
    input:
        inputs("replay"),
    output:
        **outputs("replay"),
    log:
        log("replay"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule draw_replay:
    input:
        inputs("draw_replay"),
    output:
        **outputs("draw_replay"),
    log:
        log("draw_replay"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
