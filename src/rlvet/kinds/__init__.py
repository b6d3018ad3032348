"""What differs between kinds of target: a package for each, with a `KindHandler`."""
