"""The paper's commander: five convolutions, attention and a GRU, taught by its self-supervised labels."""
