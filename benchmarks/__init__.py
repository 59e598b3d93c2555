"""`make bench`: the fast profile beside stock Hadoop, in alternation. docs/performance.md has the method."""
