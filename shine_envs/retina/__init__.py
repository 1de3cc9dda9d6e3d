"""The artificial retina: Kashtan and Alon (2005); thesis section 5.5.3."""
