"""Play that several rules share. A rule reads the result of one with `analysis(of=...)`."""
