"""A record as it was received, and as it stands."""

from msgspec import Raw, Struct, json

from app.matching.sketches import unpack_keys
from app.matching.traits import Traits
from app.records.model import Profile
from app.records.versions import Stamp, Standing

NULL = Raw(b"null")
_decode_profile = json.Decoder(Profile).decode
decode_traits = json.Decoder(Traits).decode


class Version(Struct, array_like=True, gc=False):
    stamp: Stamp
    batch: str
    # The record as received. Null for a deletion, and where an earlier version has the same digest.
    raw: Raw


class Head(Struct, array_like=True, gc=False):
    """A record as it stands now."""

    standing: Standing
    # The step that last changed what matching sees. Links name the revisions that they were scored on.
    revision: int
    # None once deleted.
    traits: Traits | None
    # See app/matching/sketches.py. Both are empty once deleted.
    codes: bytes
    packed_keys: bytes
    # A Profile, left encoded because most readers need none of it.
    profile: Raw
    # Which of the profile's fields have values, as bits.
    filled: int = 0

    @property
    def keys(self) -> tuple[int, ...]:
        return unpack_keys(self.packed_keys)

    def read_profile(self) -> Profile:
        """Of a record that is not deleted."""
        return _decode_profile(self.profile)


class Sketch(Struct, array_like=True, gc=False):
    """A Head as matching reads it, which is ten for each record that it links."""

    standing: Raw
    revision: int
    traits: Raw
    codes: bytes
    packed_keys: bytes
    profile: Raw
    filled: int = 0
    # Never stored.
    decoded: Traits | None = None

    @property
    def keys(self) -> tuple[int, ...]:
        return unpack_keys(self.packed_keys)

    def read_traits(self) -> Traits:
        """Of a record that is not deleted."""
        self.decoded = self.decoded or decode_traits(self.traits)
        return self.decoded

    def read_profile(self) -> Profile:
        return _decode_profile(self.profile)


class Testimony(Struct, array_like=True, gc=False):
    """A Head as golden records are built from it."""

    standing: Standing
    revision: int
    traits: Raw
    codes: Raw
    packed_keys: Raw
    profile: Profile | None
