"""What several test files share. The code that they audit is in `specimens`."""
