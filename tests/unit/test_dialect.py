import pytest

from hdev import UsageError
from hdev.jobs import dialect, interpreter


@pytest.mark.parametrize(
    "source",
    [
        "print 'a'",
        "if x: print '%s' % x,",
        "print >>sys.stderr, 'a'",
        "print ('%s') % x",
        "try:\n  pass\nexcept ValueError, e:\n  pass",
        "raise ValueError, 'x'",
        "x = ur'a'",
        "sorted(d, key=lambda (k, v): v)",
        "if x:\n        a = 1\n\tb = 2",
        "d.has_key(1)",
        "for k, v in d.iteritems(): pass",
        "for i in xrange(3): print(i, i)",
        "unicode(x)",
        "from itertools import izip",
        "#!/usr/bin/env python2\nprint('a')",
        "#!/usr/bin/python2.7\r\nprint('a')\r\n",
        "# caf\xe9\nprint 'a'",
    ],
)
def test_python_2(job, source):
    assert dialect.python2_sign(job({"m.py": source.encode("latin-1")}), ["m.py"])


@pytest.mark.parametrize(
    "source",
    [
        "#!/usr/bin/env python\nprint('a')",
        "print('a'",
        "prnt 'a'",
        "# print 'a'\nx = 'xrange has_key'",
        "try:\n  xrange\nexcept NameError:\n  xrange = range\nxrange(3)",
        "try:\n  import cPickle\nexcept ImportError:\n  import pickle",
        "if sys.version_info[0] == 2:\n  x = unicode",
        "from functools import reduce\nreduce(f, x)",
        "def reduce(k, v): pass\nreduce(1, 2)",
        "import six\nsix.iteritems(d)",
        "#!/usr/bin/python3\nprint 'a'",
        "x = f'{1}'\nprint 'a'",
        "x = f'{1}'\nxrange(3)",
    ],
)
def test_not_python_2(job, source):
    assert dialect.python2_sign(job({"m.py": source}), ["m.py"]) is None


def test_the_whole_job_counts_and_an_unused_file_does_not(job):
    folder = job(
        {"m.py": "from a.b import c", "a/b.py": "x = 1\nprint 'x'", "r.py": "print('a', 1)", "unused.py": "f'{1}'"}
    )
    assert str(dialect.python2_sign(folder, ["m.py"])) == "a/b.py, line 2: print 'x'"
    assert dialect.python2_sign(folder, ["m.py", "r.py"]) is None


def test_requirements_bring_the_files_that_they_name(job):
    assert interpreter.requirements(job({"requirements.txt": b"\xef\xbb\xbf# nothing\r\n"})) == {}
    folder = job({"requirements.txt": "-r more.txt\n./vendor/a.whl", "more.txt": "numpy", "vendor/a.whl": "", "x": ""})
    assert set(interpreter.requirements(folder)) == {"requirements.txt", "more.txt", "vendor/a.whl"}
    with pytest.raises(UsageError, match="not in the job's folder"):
        interpreter.requirements(job({"requirements.txt": "-r ../base.txt"}))
