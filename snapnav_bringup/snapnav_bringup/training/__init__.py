"""The training that needs several packages at once: the paper's fine-tuning, and its two baselines."""
