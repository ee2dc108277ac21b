"""What measures the figures in docs/. `python -m benchmarks --help` lists the parts that time things."""
