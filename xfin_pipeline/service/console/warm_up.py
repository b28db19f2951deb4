"""Getting Today, Findings and Cash ready before anybody opens them."""

from xfin_pipeline.agents.hermes.patrol_status import patrol_status
from xfin_pipeline.domain.roles import HERMES
from xfin_pipeline.i18n import use_language
from xfin_pipeline.reports.glance import day_at_a_glance
from xfin_pipeline.service.console.templating import environment
from xfin_pipeline.settings import Home

_TEMPLATES = (
    *("base.html", "ui.html", "icons.html", "charts.html", "today.html"),
    *("findings/parts.html", "findings/queue.html", "books/parts.html", "books/cash.html"),
)


def warm_up_pages(home: Home) -> None:
    """Compile their templates, and open the published generation."""
    for name in _TEMPLATES:
        environment().get_template(name)
    patrol_status(home, HERMES)


def warm_up_today(home: Home) -> None:
    """For a service that is starting, since its first figures take twice as long as later ones."""
    with use_language(home.settings.language):
        day_at_a_glance(home, HERMES, home.today())
