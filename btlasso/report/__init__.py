"""Pages and files for people to read, built from plain text, tables and figures."""

from .page import Picture, Section, render_fragment, render_page

__all__ = ["Picture", "Section", "render_fragment", "render_page"]
