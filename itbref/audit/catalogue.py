"""Every demonstration, with the note of the specifications that it checks."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..reference.revisions import REVISIONS
from ..reference.stages import Backend
from . import (
    derived,
    hashes,
    integrity,
    nonces,
    puzzles,
    puzzles_costs,
    rotation,
    seeds,
    sessions,
    structure,
)
from .subject import NotApplicable, Shown, Specimen, Subject


class Topic(NamedTuple):
    """What some findings are about. They have a table of their own."""

    name: str
    heading: str  # over the names of the findings
    columns: tuple[str, ...]
    specimen: Callable[[str, Backend], Specimen] = Specimen  # what a demonstration is given


WIRE = Topic("wire", "Weakness", tuple(REVISIONS), lambda name, on: Subject(REVISIONS[name], on))
DERIVED = Topic("derived-keys", "Derived keys", ("frozen",))
PUZZLES = Topic("puzzles", "Puzzles", ("minimalt", "msr"))


class Result(NamedTuple):
    """One cell of the table, and why."""

    verdict: Literal["present", "absent", "not applicable"]
    evidence: str


class Finding(NamedTuple):
    """A weakness. Its demonstration is the same for every column of its topic."""

    demonstrate: Callable[[Any], Shown]
    note: str  # "Frozen 17.1" is note 1 in section 17 of itb-frozen.md
    topic: Topic = WIRE
    # The outer layers that keep someone who lacks their masters from using the demonstration.
    behind: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The name of the demonstration, as the command spells it."""
        return self.demonstrate.__name__.replace("_", "-")

    def run(self, subject: Specimen) -> Result:
        """Run the demonstration."""
        try:
            present, evidence = self.demonstrate(subject)
        except NotApplicable as lack:
            return Result("not applicable", str(lack))
        return Result("present" if present else "absent", evidence)


WRAPPER = ("wrapper",)  # It hides the container, but lets a flipped bit through.
PARALLAX = ("parallax",)  # It makes the core cipher's plaintext look random.

FINDINGS = {
    finding.name: finding
    for finding in (
        Finding(integrity.unauthenticated_interlock_nonce, "Interlocked 12.1"),
        Finding(sessions.forgery_through_wrapper, "Interlocked 12.9"),
        Finding(sessions.forgery_through_parallax, "Interlocked 12.9"),
        Finding(integrity.wrong_lock_seed, "Frozen 17.2"),
        Finding(integrity.wrong_interlock_width, "Frozen 17.2"),
        Finding(integrity.malleable_noise_bits, "Frozen 17.1"),
        Finding(integrity.noise_position_oracle, "Frozen 17.1"),
        Finding(integrity.shared_noise_positions, "Interlocked 12.2"),
        Finding(integrity.unauthenticated_message_flag, "Interlocked 12.2"),
        Finding(integrity.unauthenticated_prefix, "Frozen 17.6"),
        Finding(integrity.no_mac_alteration, "Frozen 17.3"),
        Finding(integrity.no_mac_reordering, "Frozen 17.3"),
        Finding(integrity.release_before_truncation, "Frozen 17.4"),
        Finding(structure.interlock_keeps_bit_counts, "Frozen 17.5"),
        Finding(structure.content_dependent_size, "Interlocked 12.3", behind=PARALLAX),
        Finding(structure.mac_shows_in_size, "Locksoup 5"),
        Finding(structure.narrow_lock_key, "Interlocked 12.4"),
        Finding(structure.wrong_start_seed, "Interlocked 12.4"),
        Finding(structure.separable_data_seeds, "Frozen 17.8", behind=WRAPPER + PARALLAX),
        Finding(seeds.wrong_seed_shape, "Frozen 17.20", behind=WRAPPER),
        Finding(seeds.equivalent_keys, "Frozen 17.18"),
        Finding(nonces.repeated_nonce, "Frozen 17.9", behind=WRAPPER),
        Finding(nonces.repeated_main_nonce, "Frozen 17.19", behind=WRAPPER + PARALLAX),
        Finding(rotation.rotation_bias, "Frozen 17.11", behind=WRAPPER + PARALLAX),
        Finding(structure.mode_3_small_container, "Frozen 17.13"),
        Finding(structure.lanes_in_step, "Frozen 17.14"),
        Finding(structure.related_nonces_share_layer_1, "Frozen 17.14"),
        Finding(hashes.chacha20_affine, "Interlocked 12.5"),
        Finding(integrity.chacha20_folded_nonce, "Interlocked 12.6"),
        Finding(hashes.chacha20_nonce_meets_index, "Interlocked 12.6"),
        Finding(structure.chacha20_repeated_masks, "Locksoup 8"),
        Finding(hashes.areion_period, "Interlocked 12.7"),
        Finding(hashes.areion_zero_seed, "Interlocked 12.7"),
        Finding(hashes.areion_seed_recovery, "Interlocked 12.7"),
        Finding(sessions.areion_keystream_gives_key, "Interlocked 12.8"),
        Finding(hashes.aesitb128_inversion, "Frozen 17.15"),
        Finding(hashes.aesitb128_collisions, "Frozen 17.15"),
        Finding(hashes.seed_is_an_offset, "Frozen 17.16"),
        Finding(hashes.trailing_zero_collision, "Frozen 17.17"),
        Finding(hashes.aescmac_length_collision, "Frozen 17.17"),
        Finding(sessions.key_file_fits_other_revision, "Frozen 17.12, Session 10.1"),
        Finding(sessions.mode_does_not_imply_mac, "Session 10.2"),
        Finding(puzzles.borrowed_tag, "Puzzles 12.4", PUZZLES),
        Finding(puzzles.bearer_token, "Puzzles 12.5", PUZZLES),
        Finding(puzzles.hint_helps_guesser, "Puzzles 12.6", PUZZLES),
        Finding(puzzles_costs.abandoning_saves_work, "Puzzles 12.6", PUZZLES),
        Finding(puzzles_costs.not_memory_hard, "Puzzles 12.7", PUZZLES),
        Finding(puzzles_costs.lanes_save_work, "Puzzles 12.8", PUZZLES),
        Finding(puzzles.roots_multiply, "Puzzles 12.8", PUZZLES),
        Finding(puzzles.forgery_from_known_roots, "Puzzles 12.8", PUZZLES),
        Finding(puzzles_costs.coarse_prices, "Puzzles 12.9", PUZZLES),
        Finding(puzzles_costs.cost_spread, "Puzzles 12.12", PUZZLES),
        Finding(puzzles_costs.proth_prime_saves_work, "Puzzles 12.13", PUZZLES),
        Finding(derived.truncated_masters, "Derived 4.1", DERIVED),
        Finding(derived.profiles_share_seeds, "Derived 4.2", DERIVED),
    )
}
