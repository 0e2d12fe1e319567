"""Training the commander on rendered drives and real frames. This needs torch."""
