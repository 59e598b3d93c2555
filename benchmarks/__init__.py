"""`make bench`: this checkout beside stock Hadoop and an earlier commit. docs/performance.md has the method."""
