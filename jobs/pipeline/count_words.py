import sys

print(f"LongValueSum:words\t{sum(len(line.split()) for line in sys.stdin)}")
