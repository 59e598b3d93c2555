# Python 2, as in many older courses. hdev sees the print statement and fetches a real Python 2.7.
import sys

for line in sys.stdin:
    for word in line.rstrip("\n").split("|"):
        if word:
            print word
