"""pyribs emitters of NEAT genomes, and their rankers."""
