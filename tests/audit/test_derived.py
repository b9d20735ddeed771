"""The findings on derived keys are present, and absent once the derivation is mended."""

import hashlib
import re

from itbref.audit import derived
from itbref.audit.catalogue import FINDINGS
from itbref.audit.subject import Specimen
from itbref.reference.derived import Slot, derive_session
from itbref.reference.stages import REFERENCE


def found(name):
    verdict, evidence = FINDINGS[name].run(Specimen("frozen", REFERENCE))
    return verdict, [int(number) for number in re.findall(r"(?<= )\d+\b(?!-)", evidence)]


def test_truncated_masters(monkeypatch):
    def from_the_whole_master(slot, role, length):
        return hashlib.shake_256(slot.master + role.encode()).digest(length)

    assert found("truncated-masters") == ("present", [64, 48, 32, 32, 32, 0])
    monkeypatch.setattr(Slot, "derive", from_the_whole_master)
    assert found("truncated-masters") == ("absent", [64, 0, 0, 0, 32, 0])


def test_profiles_share_seeds(monkeypatch):
    def bound_to_the_settings(like, masters):
        settings = repr((like.core.mac, like.core.nonce_bits, like.core.seeds.noise.adapter.name))
        return derive_session(
            like, [hashlib.sha256(m + settings.encode()).digest() for m in masters]
        )

    assert found("profiles-share-seeds") == ("present", [8, 8, 8, 8, 0, 3, 1])
    monkeypatch.setattr(derived, "derive_session", bound_to_the_settings)
    assert found("profiles-share-seeds") == ("absent", [8, 0, 0, 0, 0, 3, 3])
