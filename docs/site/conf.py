"""How `make docs` builds the manual as a site. Its source is the repository's root, and its front page the README."""

import re

project = "goodarm"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.viewcode"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**"]

# The pages are read as GitHub reads them. A link to a file that is no page becomes a copy of that file.
myst_heading_anchors = 6
highlight_language = "none"
smartquotes_action = "D"  # dashes only: quotes in a docstring are often Python's

default_role = "py:obj"  # `Study` in a docstring links to it
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
napoleon_use_param = False  # keeps arguments that share an entry together
napoleon_custom_sections = [("Attributes", "params_style")]
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_theme_options = {"top_of_page_buttons": []}


def toctree(pages, caption=""):
    return "\n".join(["\n```{toctree}", ":hidden:", *[f":caption: {caption}"] * bool(caption), "", *pages, "```\n"])


def add_navigation(app, name, source):
    """Make the sidebar from the README's tables of pages, and link the API's names."""
    if name == root_doc:
        for caption, table in re.findall(r"(?m)^### (.*)\n\n((?:\|.*\n)+)", source[0]):
            rows = re.findall(r"(?m)^\| \[(.*?)\]\((.*?)\.md\) \|", table)
            source[0] += toctree([f"{title} <{page}>" for title, page in rows], caption)
    elif name == "docs/api":
        source[0] = re.sub(r"(?m)^\|.*", lambda row: re.sub(r"`(\w+)`", r"{py:obj}`~goodarm.\1`", row[0]), source[0])
        source[0] += toctree(["site/goodarm", "site/methods", "site/theory"])


def setup(app):
    app.connect("source-read", add_navigation)
