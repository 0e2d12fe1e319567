"""The SnapNav paper's experiments: its models, their scores, and its tables and figures."""
