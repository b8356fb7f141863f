"""The templates in `assets`. Whatever is put into one is escaped."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from trialbayes.report.document import spans
from trialbayes.report.layout import panels, unbroken

ASSETS = Path(__file__).parent / "assets"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"spans": spans, "panels": panels, "unbroken": unbroken}
    return _NOT_IN_XML.sub(" ", environment.get_template(template).render(**values))
