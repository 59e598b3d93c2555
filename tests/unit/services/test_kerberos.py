import subprocess

import pytest

from hdev import UsageError
from hdev.api import principals
from hdev.services import kerberos


@pytest.mark.parametrize(
    "name", ["", "-q", "Alice", "a b", "alice@HDEV.TEST", "hadoop/namenode", "..", "a\n", "a" * 65]
)
def test_a_name_that_is_no_plain_user_is_refused(name):
    with pytest.raises(UsageError, match="cannot be named"):
        principals.check_name(name)


def test_java_gets_any_path_once_and_keeps_the_users_options():
    path = '/home/o\'neil/my "files"/krb5.conf'
    once = kerberos.realm_variables(path, "-Dmine=1")
    assert kerberos.realm_variables(path, once["JAVA_TOOL_OPTIONS"]) == once
    words = ["env", f"JAVA_TOOL_OPTIONS={once['JAVA_TOOL_OPTIONS']}", "java", "-XshowSettings:properties", "-version"]
    shown = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    assert (f"java.security.krb5.conf = {path}\n" in shown, "mine = 1\n" in shown) == (True, True)
