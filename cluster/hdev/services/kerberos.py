"""Kerberos: MIT's key distribution centre (KDC). `security = "kerberos"` adds this service to HDFS."""

import shlex
from collections.abc import Collection

from hdev.errors import UsageError
from hdev.services.definitions import Port, Role, Service
from hdev.services.hdfs import HDFS

REALM = "HDEV.TEST"
TICKETS = Port("kdc", 25000, 8888)
# The KDC writes each user's keytab to this volume, which every container that uses HDFS has.
KEYTABS_VOLUME, KEYTABS = "keytabs", "/etc/security/keytabs"
# The NameNode runs under this name, which makes the user HDFS's superuser.
SUPERUSER = "hadoop"

KDC = Role(
    "kdc",
    smallest_mb=64,
    health_port=TICKETS.inside,
    is_java=False,
    ports=(TICKETS,),
    volumes={"kdc": "/data", KEYTABS_VOLUME: KEYTABS},
    wait_until_ready=lambda waiter: waiter.until("the KDC", "kdc", lambda: waiter.listens("kdc", TICKETS.inside)),
)
KERBEROS = Service("kerberos", (KDC,), needs=(HDFS,))


def login_variables(user: str, keytabs: str = KEYTABS, tickets: str = "/tmp") -> dict[str, str]:
    """Returns the variables with which a client logs in from the user's keytab, and needs no `kinit`."""
    keytab = f"{keytabs}/{user}.keytab"
    return {
        # MIT's library reads these two. Without the second, it would use or replace the person's own tickets.
        "KRB5_CLIENT_KTNAME": keytab,
        "KRB5CCNAME": f"FILE:{tickets}/{user}.tickets",
        # Hadoop's Java client reads these two.
        "KRB5PRINCIPAL": f"{user}@{REALM}",
        "KRB5KEYTAB": keytab,
    }


def realm_variables(krb5_conf: str, java_options: str = "") -> dict[str, str]:
    """Returns the variables that lead a client to that file. Java reads no KRB5_CONFIG, so it gets an option."""
    option = shlex.quote(f"-Djava.security.krb5.conf={krb5_conf}")
    return {
        "KRB5_CONFIG": krb5_conf,
        "JAVA_TOOL_OPTIONS": f"{java_options.replace(option, '').strip()} {option}".strip(),
    }


def require_hdfs_alone(services: Collection[str], asker: str, cure: str) -> None:
    if others := sorted(set(services) - {HDFS.name, KERBEROS.name}):
        raise UsageError(
            f'{asker} {" and ".join(others)}, but with security = "kerberos" a cluster has HDFS alone. '
            "A secure YARN needs Hadoop's native library, which hdev's images lack.",
            cure,
        )
