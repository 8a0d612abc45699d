"""Results in words: `findings` become a `summary`, or `sentences` in a report's `sections`."""
