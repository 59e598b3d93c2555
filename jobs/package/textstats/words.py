"""What counts as a word."""

import re

# The job's folder is each task's working folder, so its files open by their plain names.
with open("stopwords.txt", encoding="utf-8") as file:
    STOPWORDS = set(file.read().split())


def words_of(line):
    return [word for word in re.findall(r"\w+", line.lower()) if word not in STOPWORDS]
