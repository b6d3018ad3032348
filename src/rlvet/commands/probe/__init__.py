"""`rlvet probe`: tests a trainer, or a rollout collector, on problems with known answers."""
