from msgspec.structs import replace

from hdev.steps.common import diagnosis
from unit.helpers import task


def test_a_failure_in_an_attempt_that_was_replaced_is_not_blamed():
    def attempt(name, failed):
        return replace(task("exited", 0), id=name, failed=failed)

    lost, again, broken = attempt("m_0_0", True), attempt("m_0_1", False), attempt("r_0_0", True)
    assert diagnosis.to_blame([lost, again]) is None
    assert diagnosis.to_blame([lost, again, broken]) is broken
