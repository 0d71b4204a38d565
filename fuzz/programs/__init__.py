"""Makes up loop programs, and compares their plain builds with those under random scripts."""
