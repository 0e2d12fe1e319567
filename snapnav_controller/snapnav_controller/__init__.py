"""Command and depth in, guarded velocity out."""
