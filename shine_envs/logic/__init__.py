"""Conflicting logic gates: thesis section 3.3."""
