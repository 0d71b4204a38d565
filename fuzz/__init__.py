"""Testing with generated inputs; see docs/testing.md."""
