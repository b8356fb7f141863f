"""Needs the summaries and the figures. Makes the report, the named numbers, the workbook and the manuscript."""


rule write_report:
    input:
        inputs("write_report"),
    output:
        **outputs("write_report"),
    log:
        log("write_report"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
