"""HTML from the templates beside this module. Every value is escaped."""

from typing import Any

import jinja2

from irosis_bin.io.ids import display_name
from irosis_bin.scoring.metrics import RATES

# For a page's test sets or speakers, in turn.
COLOURS = ("#2563eb", "#ea580c", "#059669", "#9333ea", "#db2777", "#0891b2", "#a16207", "#65a30d")


def format_metric(value: float | None, name: str) -> str:
    """Return a metric as text: a rate with one decimal, a cost with three, and "-" for None."""
    return "-" if value is None else f"{value:.1f}" if name in RATES else f"{value:.3f}"


def render(template: str, **values: Any) -> str:
    """Return the HTML of a template filled with these values."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"name": display_name, "metric": format_metric, "thousands": "{:,}".format}
    return environment.get_template(template).render(**values)
