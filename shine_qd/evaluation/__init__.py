"""Solutions in; objective and measures out."""
