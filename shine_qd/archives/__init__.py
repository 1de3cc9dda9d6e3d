"""pyribs archives. They know nothing of networks or environments."""
