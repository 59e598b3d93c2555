"""The users of a secure cluster. Each has a Kerberos principal, a keytab and a home folder."""

import os
import re
from pathlib import Path

from hdev.errors import ClusterError, UsageError
from hdev.lifecycle import secret_files, tokens
from hdev.lifecycle.running import RunningCluster
from hdev.runs.connection import Connection
from hdev.services import kerberos
from hdev.services.kerberos import KDC, SUPERUSER


def check_name(user: str) -> None:
    # Without capitals, since on macOS two such names would share a keytab's file.
    if not re.fullmatch(r"[a-z_][a-z0-9._-]{0,63}", user):
        raise UsageError(
            f"A user cannot be named {user!r}.",
            "Give up to 64 small letters, digits, dots, - and _, with a letter first and without the realm.",
        )


def add(connection: Connection, cluster: RunningCluster) -> None:
    """Gives the connection's user all that the user lacks. The keys of an existing principal stay as they are."""
    _administer(cluster, "add", connection.user)
    hdfs = connection.home(cluster, user=SUPERUSER).hdfs
    for folder in (connection.home_folder, connection.state_folder):
        hdfs.make_folder(folder)
        hdfs.give_to(folder, connection.user)
    hdfs.make_folder("/tmp")
    hdfs.open_to_all("/tmp")


def remove(cluster: RunningCluster, user: str) -> None:
    for path in secret_files.folder(cluster.state.id).glob(f"{user}.*"):
        path.unlink(missing_ok=True)
    if cluster.state.running(KDC.name):  # A test may have ended while the KDC is stopped.
        _administer(cluster, "remove", user)


def _administer(cluster: RunningCluster, action: str, user: str) -> None:
    tokens.require_kdc(cluster.engine, cluster.state)
    done = cluster.node(cluster.state.named(KDC.name)).run(["hdev-kdc", action, user])
    if done.code:
        raise ClusterError(f"The KDC could not {action} {user}: {done.error_text.strip()}", "See `hdev logs kdc`.")


def host_variables(cluster: RunningCluster, user: str) -> dict[str, str]:
    """Copies the user's keytab to the host, and returns the variables with which a client there logs in."""
    from hdev.lifecycle import render

    folder = secret_files.folder(cluster.state.id)
    if os.pathsep in str(folder):
        raise UsageError(
            f"Kerberos cannot read its settings from {folder}, since it splits KRB5_CONFIG at each {os.pathsep!r}.",
            "Set XDG_STATE_HOME to a folder without that character.",
        )
    copy = cluster.client.run(["cat", kerberos.login_variables(user)["KRB5_CLIENT_KTNAME"]])
    if copy.code:
        raise ClusterError(f"The cluster has no keytab of {user}.", f"`hdev env --user {user}` makes that principal.")
    keytab = folder / f"{user}.keytab"
    if not os.path.exists(keytab) or keytab.read_bytes() != copy.stdout:
        secret_files.write(keytab, copy.stdout)
        keytab.with_suffix(".tickets").unlink(missing_ok=True)  # They may be of a KDC that has been replaced.
    kdc_address = f"127.0.0.1:{cluster.layout.ports[kerberos.TICKETS.name]}"
    secret_files.write(folder / "krb5.conf", render.krb5_conf(cluster.layout, kdc_address).encode())
    realm = kerberos.realm_variables(str(folder / "krb5.conf"), os.environ.get("JAVA_TOOL_OPTIONS", ""))
    return realm | kerberos.login_variables(user, str(folder), str(folder))


def of_environment(cluster: RunningCluster) -> str:
    """Returns the user whose keytab this process has. As in Hadoop, HADOOP_USER_NAME then counts for nothing."""
    keytab = Path(os.environ.get("KRB5_CLIENT_KTNAME", ""))
    if keytab.parent.name != cluster.state.id or not os.access(keytab, os.R_OK):
        raise UsageError(
            "HDFS demands Kerberos, and KRB5_CLIENT_KTNAME names no keytab of this cluster.",
            'Type eval "$(hdev env)", with --user NAME for another user than hadoop.',
        )
    tokens.require_kdc(cluster.engine, cluster.state)
    return keytab.stem
