"""Benchmarks. Each states its targets in its code, as ratios within one run, and fails on a miss.

docs/design/performance.md has the figures. The runs that they come from missed these targets:

    Work                                           Target    SQLite   PostgreSQL
    Single assertions, against 1.0.0               >= 1.25   1.01     0.94
    Single assertions, against the limit           >= 0.5    0.38     0.30
    Batches of 1,000, against 1.0.0                >= 1.4    0.90     0.90
    Batches of 1,000, against the peer's           >= 2      1.53     1.69
    Rebuilding three, against the peer reading     >= 0.5    0.42     met
    Adding 1,000 turns, against a batch            <= 1.5    met      1.53
    Adding two turns, against a batch              <= 1.5    met      1.55
    Another tenant's wait during a split backfill  <= 5      5.7      7.1

Earlier releases are checked out with git, and run on the same Python and libraries, apart from the
packages that only they need.
"""
