"""Biped locomotion: Lehman, Stanley and Miikkulainen (2013), section 3.1."""
