import pytest

from hdev.docker.engine import Engine, failure
from hdev.docker.host_network import proxy_variables


@pytest.mark.parametrize(
    ("proxy", "printed"),
    [
        ("http://me:s3cret@proxy:1", "cannot reach http://me:s3cret@proxy:1"),
        ("me:s3cret@proxy:1", "bad address me:s3cret@proxy:1"),
        ("http://me:s3cret/x@proxy:1", "the port 's3cret/x' is no number"),
        ("http://me:s3cret%21@proxy:1", "login me:s3cret! refused"),
        ("", "Collecting git+https://s3cret@example.org/a"),
    ],
)
def test_dockers_output_is_shown_without_passwords(monkeypatch, proxy, printed):
    monkeypatch.setenv("https_proxy", proxy)
    message = str(failure("It failed", printed))
    assert "****" in message
    assert "s3cret" not in message


@pytest.mark.parametrize(
    "said",
    [
        'invalid mount config for type "bind": bind source path does not exist: /Volumes/a b/jobs',
        "Mounts denied: \nThe path /Volumes/a b/jobs is not shared from the host and is not known to Docker.",
        "statfs /Volumes/a b/jobs: no such file or directory",
    ],
)
def test_an_unshared_folder_is_named_with_its_cure(said):
    error = failure("It failed", said)
    assert error.problem.endswith("folder /Volumes/a b/jobs.")
    assert "Share the folder" in error.cure


def test_a_failed_build_names_certificates_and_a_full_disk():
    assert "SSL_CERT_FILE" in failure("x", "PKIX path building failed").cure
    assert "disk is full" in failure("x", "write /a: no space left on device").problem


@pytest.mark.parametrize(
    ("address", "variables", "start"),
    [
        ("tcp://docker:2375", {}, []),
        ("unix:///var/run/docker.sock", {"HTTP_PROXY": "proxy:1"}, []),
        ("tcp://docker:2375", {"HTTP_PROXY": "proxy:1"}, ["env", "NO_PROXY=docker"]),
        ("tcp://docker:2376", {"https_proxy": "proxy:1", "no_proxy": "a,b"}, ["env", "NO_PROXY=a,b,docker"]),
        (
            "tcp://docker:2375",
            {"http_proxy": "proxy:1", "no_proxy": "a", "NO_PROXY": "b"},
            ["env", "NO_PROXY=b,docker"],
        ),
    ],
)
def test_an_engine_at_a_tcp_address_is_not_reached_through_the_proxy(monkeypatch, address, variables, start):
    for name in proxy_variables():
        monkeypatch.delenv(name)
    for name, value in {"DOCKER_HOST": address, **variables}.items():
        monkeypatch.setenv(name, value)
    assert Engine(print).command_line(["ps"]) == [*start, "docker", "ps"]
