"""A result as HTML: a report, its parts for another page to embed, and a notebook's view."""

from goodarm.views.page.render import evidence_html, notebook_html, page_html, style_css, summary_html
from goodarm.views.page.saving import save_report

__all__ = ["evidence_html", "notebook_html", "page_html", "save_report", "style_css", "summary_html"]
