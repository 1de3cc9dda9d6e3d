"""Measures, statistics, plots and reports."""
