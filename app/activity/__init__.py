"""Prescriptions, claims, appointments and payments, tied to practitioners. It holds no patient identities."""
