"""Benchmarks. Each states its targets in its code, as ratios within one run, and fails on a miss.

docs/design/performance.md has the figures. The run that they come from missed these targets:

    Work                                           Target    SQLite   PostgreSQL
    A turn at 2,000, against mem0                  <= 0.6    0.65
    The first context at 20,000, against 1.1.0     <= 0.5    met      0.66
    Single assertions, against the limit           >= 0.5    met      0.43
    Single assertions, against the peer            >= 1.8; 6 met      5.03
    Adding 1,000 turns, against a batch            <= 1.5    met      1.53
    Adding two turns, against a batch              <= 1.5    met      1.55
    Another tenant's wait during a split backfill  <= 5      5.7      7.1

Of two targets, the first is for SQLite. Release 1.1.0 is checked out with git, and runs on the same
Python and libraries, apart from its own stemmer. Rows that name 1.0.0 are from an earlier run.
"""
