import pytest

from hdev import UsageError
from hdev.project import settings
from support import write


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker = 2", "unknown key worker.*\nDid you mean workers"),
        ("workers = 0", "workers has a wrong value"),
        ("python = 3.10", "python has a wrong value.*\nExpected text in quotes"),
        ('python = "3.6"', "python cannot be '3.6'"),
        ('profile = "fats"', "Did you mean fast"),
        ('memory = "lots"', "memory cannot be"),
        ("profile = “fast”", "curly quotes"),
        ("workers\xa0= 2", "no-break spaces"),
        ('images = "https://example.org/a"', "no https://"),
        ('images = "example.org/a:1"', "no tag"),
        ("ports = { hfds = 1 }", "Did you mean hdfs"),
        ("ports = { hdfs = 70000 }", "hdfs cannot be 70000"),
        ("ports = { hdfs = 9000, rpc = 9000 }", "the same number"),
        ("properties = 3", "must be a table"),
        ('[properties]\na = "\\u0001"', "control character"),
        ('security = "kerberso"', "Did you mean kerberos"),
        ('services = ["kerberos"]', 'comes with security = "kerberos"'),
    ],
)
def test_a_bad_file_gets_its_name_key_and_cure(tmp_path, text, message):
    write(tmp_path, {"hdev.toml": text})
    with pytest.raises(UsageError, match=message) as caught:
        settings.load(tmp_path)
    assert str(tmp_path / "hdev.toml") in str(caught.value)


def test_a_file_as_windows_saves_it_is_read(tmp_path):
    write(
        tmp_path, {"hdev.toml": b'\xef\xbb\xbfworkers = 2\r\n[properties]\r\ndfs.blocksize = "16m"\r\n"a.b" = true\r\n'}
    )
    assert settings.load(tmp_path) == settings.Settings(workers=2, properties={"dfs.blocksize": "16m", "a.b": "true"})
    write(tmp_path, {"hdev.toml": "workers = 2".encode("utf-16")})
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        settings.load(tmp_path)


def test_a_flag_holds_until_its_own_key_is_edited(tmp_path):
    write(tmp_path, {"hdev.toml": "workers = 2"})
    _, held = settings.resolve(tmp_path, {}, {"workers": 3, "properties": {"a": 1}})
    write(tmp_path, {"hdev.toml": 'workers = 2\nmemory = "4g"'})
    assert settings.resolve(tmp_path, held, {})[0].workers == 3
    write(tmp_path, {"hdev.toml": ""})
    assert settings.resolve(tmp_path, held, {})[0] == settings.Settings(workers=1, properties={"a": "1"})


def test_held_flags_are_shown_in_the_shape_of_the_file(tmp_path):
    _, held = settings.resolve(tmp_path, {}, {"workers": 3, "memory": None, "properties": {"a": 1}})
    assert settings.flag_values(held) == {"workers": 3, "properties": {"a": "1"}}


def test_kerberos_goes_with_hdfs_alone(tmp_path):
    write(tmp_path, {"hdev.toml": 'security = "kerberos"'})
    with pytest.raises(UsageError, match=r'(?s)include yarn.*Write services = \["hdfs"\]'):
        settings.load(tmp_path)
    assert settings.resolve(tmp_path, {}, {"services": ["hdfs"]})[0].all_services == {"hdfs", "kerberos"}
    with pytest.raises(UsageError, match=r"(?s)include hive and spark.*--services hdfs"):
        settings.resolve(tmp_path, {}, {"services": ["spark", "hive"]})
