"""The `snapnav` command, the benchmark, the client and the launch files."""
