# Needs the summaries and the figures. Makes the report, the named numbers, the workbook and the manuscript.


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


rule export_numbers:
    input:
        inputs("export_numbers"),
    output:
        **outputs("export_numbers"),
    log:
        log("export_numbers"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN


rule write_manuscript:
    input:
        inputs("write_manuscript"),
    output:
        **outputs("write_manuscript"),
    log:
        log("write_manuscript"),
    conda:
        ENVIRONMENT
    params:
        python=sys.executable,
    shell:
        RUN
