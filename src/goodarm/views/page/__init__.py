"""A result as HTML: a report, its body for another page to embed, and a notebook's view."""

from goodarm.views.page.render import body_html, notebook_html, page_html, style_css
from goodarm.views.page.saving import save_report

__all__ = ["body_html", "notebook_html", "page_html", "save_report", "style_css"]
