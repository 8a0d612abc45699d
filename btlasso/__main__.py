"""Runs the command line as ``python -m btlasso``."""

from .cli import main

raise SystemExit(main())
