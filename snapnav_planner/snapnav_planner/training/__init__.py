"""Training the planning networks. Only this package imports torch."""
