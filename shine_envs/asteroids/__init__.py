"""Asteroids: thesis section 3.2."""
