"""From terms and comparisons to the array problem, and the encoding that leads back to names."""
