"""The built-in environments, registered under the `rlvet/` namespace."""
