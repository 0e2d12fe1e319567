"""What the trainers share. This needs torch."""
