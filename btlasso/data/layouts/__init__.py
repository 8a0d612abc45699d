"""The constructors of `Comparisons`, one module a layout."""
