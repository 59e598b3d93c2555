"""Ways to read stdin. Each script fails on a record that is no number, on Python 2.7 and 3."""

_HEAD = "import codecs, csv, fileinput, io, os, sys, threading\nBYTES = getattr(sys.stdin, 'buffer', sys.stdin)\n"
_EACH = "for line in {}:\n    int(line)\n"

# hdev names the record.
KNOWN = {
    "loop": _EACH.format("sys.stdin"),
    "bytes": _EACH.format("BYTES"),
    "readline": _EACH.format("iter(sys.stdin.readline, '')"),
    "csv": "for row in csv.reader(sys.stdin):\n    int(row[0])\n",
    "fileinput": _EACH.format("fileinput.input()"),
    "input": "while True:\n    int(getattr(__builtins__, 'raw_input', input)())\n",
    "header": "next(sys.stdin)\n" + _EACH.format("sys.stdin"),
    "codecs": _EACH.format("codecs.getreader('utf-8')(BYTES)"),
    "reloaded": "sys.stdin.readline()\ngetattr(__builtins__, 'reload', id)(sys)\n" + _EACH.format("sys.stdin"),
    "exit": "for line in sys.stdin:\n    if not line.strip().isdigit():\n        sys.exit('no number')\n",
    "hook": "sys.excepthook = lambda *error: None\n" + _EACH.format("sys.stdin"),
}
KNOWN_ON_3 = {
    "with": "with sys.stdin as file:\n    for line in file:\n        int(line)\n",
    "wrapper": _EACH.format("io.TextIOWrapper(BYTES, encoding='latin-1')"),
    "detached": "sys.stdin = io.TextIOWrapper(sys.stdin.detach(), errors='ignore')\n" + _EACH.format("sys.stdin"),
    "reconfigured": "sys.stdin.reconfigure(errors='replace')\n" + _EACH.format("sys.stdin"),
}
READ_ALL = {
    "read": _EACH.format("sys.stdin.read().split()"),
    "readlines": _EACH.format("sys.stdin.readlines()"),
    "list": _EACH.format("list(sys.stdin)"),
    "read bytes": _EACH.format("BYTES.read().split()"),
    "afterwards": "for line in sys.stdin:\n    pass\n1 / 0\n",
}
# It says that it cannot.
UNKNOWN = {
    "descriptor": _EACH.format("io.open(0)"),
    "device": _EACH.format("open('/dev/stdin')"),
    "blocks": "while True:\n    list(map(int, sys.stdin.read(6).split()))\n",
    "hard exit": "for line in sys.stdin:\n    line.strip().isdigit() or os._exit(1)\n",
    "thread": (
        "import multiprocessing.pool\n"
        "for number in multiprocessing.pool.ThreadPool(1).imap(int, iter(sys.stdin.readline, '')):\n    pass\n"
    ),
}


def script(style):
    return _HEAD + (KNOWN | KNOWN_ON_3 | READ_ALL | UNKNOWN)[style]


def numbers(count, bad):
    """Lines of text, of which the one with that number is bad."""
    return ["bad record" if number == bad else str(number * 7919 % 100_003) for number in range(1, count + 1)]
