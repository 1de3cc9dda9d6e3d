"""The genome, its operators, and the compiled network that every solution becomes."""
