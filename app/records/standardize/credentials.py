"""Degrees, licences and fellowships written after a name."""

import re
from functools import lru_cache

from app.records.standardize.text import CACHE, fold

_KNOWN = """
MD DO MBBS MBChB DDS DMD BDS DPM OD DC ND DVM VMD PharmD RPh PhD PsyD EdD AuD DrPH ScD JD MBA MPH MHA MHS MS MSc MA MEd
BS BA BSN MSN DNP RN LPN LVN CNA NP NP-C APRN APN ARNP CRNP CNP FNP FNP-C FNP-BC ANP ANP-BC ACNP AGNP AGACNP PNP CPNP
WHNP PMHNP PMHNP-BC CNS CNM CRNA CCRN PA PA-C RPA-C PT DPT MPT MSPT RPT PTA OT OTR OTR/L SLP CCC-SLP CCC-A RD RDN MSW
LCSW LICSW LMSW LISW LPC LPCC LCPC LMHC LMFT MFT BCBA LAc ATC FACS FACP FACC FACOG FAAP FAAFP FACEP FACR FAAD FRCS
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
    "slpccc": "CCC-SLP",
}
_STANDARD = KNOWN | _SPELT_OUT


@lru_cache(maxsize=CACHE)
def read_credentials(text: str) -> tuple[str, ...]:
    """Each once, in the order written. One that is not known here is kept, in capitals."""
    found: list[str] = []
    for part in re.split(r"[,;&()]|/(?!L\b)|\band\b", text, flags=re.IGNORECASE):
        tokens = part.split()
        while tokens:
            # The longest run of tokens that spells one credential, so that "M. D." is one and "MD MPH" is two.
            length = next((n for n in range(min(len(tokens), 5), 1, -1) if fold("".join(tokens[:n])) in _STANDARD), 1)
            written, tokens = "".join(tokens[:length]), tokens[length:]
            credential = _STANDARD.get(fold(written).rstrip("0123456789"), written.replace(".", "").strip("-").upper())
            if len(credential) > 1 and credential[0].isalpha():
                found.append(credential)
    return tuple(dict.fromkeys(found))
