"""Degrees, licences and fellowships written after a name."""

import re
from functools import lru_cache

from app.records.standardize.text import CACHE, Invalid, fold

_KNOWN = """
MD DO MBBS MBChB DDS DMD BDS DPM OD DC ND DVM VMD PharmD RPh PhD PsyD EdD AuD DrPH ScD JD MBA MPH MHA MHS MS MSc MA MEd
BS BA BSN MSN DNP RN LPN LVN CNA NP NP-C APRN APN ARNP CRNP CNP FNP FNP-C FNP-BC ANP ANP-BC ACNP AGNP AGACNP PNP CPNP
WHNP PMHNP PMHNP-BC CNS CNM CRNA CCRN PA PA-C RPA-C PT DPT MPT MSPT RPT PTA OT OTR OTR/L SLP CCC-SLP CCC-A RD RDN MSW
LCSW LICSW LMSW LISW LPC LPCC LCPC LMHC LMFT MFT BCBA LAc ATC FACS FACP FACC FACOG FAAP FAAFP FACEP FACR FAAD FRCS
FAAOS FAAN FAAO FACOS FACOI FAGD FCCP FASA FSCAI FHM FRCP FRCPC MRCP MSPH CDE CDCES LDN BCPS BCPP CSCS OTD LADC AGPCNP
DN RDH CMA CPhT RRT EMT LMT LMP COTA STNA CADC LCDC LSW LCSW-C LPCA QMHP CDP CRT PCA HHA CHHA GNA LNA NAC
"""
KNOWN = {fold(credential): credential for credential in _KNOWN.split()}
_SPELT_OUT = {
    "medicaldoctor": "MD",
    "doctorofmedicine": "MD",
    "doctorofosteopathy": "DO",
    "doctorofosteopathicmedicine": "DO",
    "physicianassistant": "PA",
    "nursepractitioner": "NP",
    "registerednurse": "RN",
    "physicaltherapist": "PT",
    "doctorofchiropractic": "DC",
    "doctorofdentalsurgery": "DDS",
    "doctorofdentalmedicine": "DMD",
    "doctorofpodiatricmedicine": "DPM",
    "doctorofoptometry": "OD",
    "doctorofpharmacy": "PharmD",
    "familynursepractitioner": "FNP",
    "certifiednursemidwife": "CNM",
    "licensedpracticalnurse": "LPN",
    "licensedclinicalsocialworker": "LCSW",
    "occupationaltherapist": "OT",
    "registereddietitian": "RD",
    "slpccc": "CCC-SLP",
}
_STANDARD = KNOWN | _SPELT_OUT


# Longer than any abbreviation that is missing above.
_WORD = re.compile(r"[^\W\d]{7}")


@lru_cache(maxsize=CACHE)
def read_credentials(text: str) -> tuple[str, ...]:
    """Each once, in the order written. One that is not known here is kept, in capitals."""
    found: list[str] = []
    for part in re.split(r"[,;|&()]|/(?!L\b)|\band\b", text, flags=re.IGNORECASE):
        tokens = part.split()
        unknown: list[str] = []
        while tokens:
            # The longest run of tokens that spells one credential, so that "M. D." is one and "MD MPH" is two.
            length = next((n for n in range(min(len(tokens), 5), 1, -1) if fold("".join(tokens[:n])) in _STANDARD), 1)
            written, tokens = "".join(tokens[:length]), tokens[length:]
            if known := _known(written):
                found += _as_written(unknown) + known
                unknown = []
            else:
                unknown.append(written.replace(".", "").strip("-").upper())
        found += _as_written(unknown)
    return tuple(dict.fromkeys(found))


def _known(written: str) -> list[str]:
    if (key := fold(written).rstrip("0123456789")) in _STANDARD:
        return [_STANDARD[key]]
    pieces = [fold(piece) for piece in re.split("-" if "-" in written else r"\.", written) if piece]
    return [KNOWN[piece] for piece in pieces] if all(piece in KNOWN for piece in pieces) else []


def _as_written(tokens: list[str]) -> list[str]:
    """Words make one phrase, and so do spaced letters; abbreviations stand alone."""
    if any(map(_WORD.search, tokens)):
        tokens = [" ".join(filter(None, tokens))]
    elif all(len(token) == 1 for token in tokens):
        tokens = ["".join(tokens)]
    return [token for token in tokens if len(token) > 1 and any(map(str.isalpha, token))]


def is_credential(text: str) -> bool:
    return fold(text) in _STANDARD


def read_stated_credentials(text: str) -> tuple[str, ...]:
    """For a field that should hold nothing else."""
    if credentials := read_credentials(text):
        return credentials
    raise Invalid("is not a credential")


@lru_cache(maxsize=CACHE)
def read_license_type(text: str) -> str:
    """A credential's standard form, or else the board's own words or code."""
    return _STANDARD.get(fold(text), text.upper())
