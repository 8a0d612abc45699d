"""What fitting returns: coefficients with their names put back, and all that follows from them."""
