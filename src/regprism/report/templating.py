"""The templates of the page and the slides. Whatever is put into one is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from regprism.report import look

_TEMPLATES = Environment(
    loader=PackageLoader("regprism.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(look=look, **values)
