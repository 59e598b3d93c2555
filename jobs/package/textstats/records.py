"""The lines that mapper, combiner and reducer exchange."""


def write(word, count):
    print(f"{word}\t{count}")


def read(lines):
    for line in lines:
        word, count = line.rstrip("\n").split("\t")
        yield word, int(count)
