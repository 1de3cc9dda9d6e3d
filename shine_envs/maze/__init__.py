"""Maze navigation: thesis sections 4.4, 4.5 and 5.4; Lehman et al. (2013) section 3.2."""
