"""Planning on a partly seen grid, and driving to a position with it."""
