"""Named algorithms, runs, run folders and studies."""
