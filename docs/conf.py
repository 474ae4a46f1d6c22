"""Sphinx's settings. The reference is read from the installed package."""

project = "topiczoo"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", project, False
default_role = "literal"
myst_heading_anchors = 3
toc_object_entries_show_parents = "hide"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_custom_sections = [("Columns", "params_style")]
napoleon_use_ivar = True
