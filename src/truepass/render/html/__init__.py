"""Self-contained HTML reports. Each is a template in its feature's folder that extends `base.html`.

A template is named by its path in the package. It gets `t(KEY, **values)` for a phrase, the filter `png` for a
picture's bytes, and the macros of `parts.html`.
A message is shown in the report's language, and every value is escaped.
"""

import base64

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from truepass import __version__
from truepass.core.messages import Message, say
from truepass.render.terminal import harmless


def render(template: str, lang: str, /, **values: object) -> str:
    """Return the page that the template makes of the values, with secrets masked."""

    def shown(value: object) -> object:
        text = value.text(lang) if isinstance(value, Message) else value
        return harmless(text) if isinstance(text, str) and not isinstance(text, Markup) else text

    environment = Environment(
        loader=PackageLoader("truepass", ""),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(t=say, lang=lang, version=__version__)
    environment.filters["png"] = lambda data: Markup(f"data:image/png;base64,{base64.b64encode(data).decode()}")
    return environment.get_template(template).render(values)
